import { readdirSync } from "node:fs";
import { parseArgs } from "node:util";
import { startAppStage } from "./app-stage.js";
import { Narrator } from "./demos/narration/narrator.js";
import { startStage } from "./stage.js";

/** Each module in `demos/` exports `play`. */
const DEMOS = readdirSync(new URL("demos", import.meta.url)).flatMap((file) => /^(.+)\.ts$/.exec(file)?.[1] ?? []);

const { values, positionals } = parseArgs({ allowPositionals: true, options: { app: { type: "boolean" } } });
const [name = "spec-plan-build"] = positionals;
if (!DEMOS.includes(name)) {
  console.error(`There is no demo "${name}". The demos are: ${DEMOS.join(", ")}.`);
  process.exit(2);
}

const narrator = new Narrator(values.app ? startAppStage : startStage);
try {
  await (await import(`./demos/${name}.js`)).play(narrator);
  await narrator.finish();
} finally {
  await narrator.stop();
}
