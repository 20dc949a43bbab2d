import { readdirSync } from "node:fs";
import { Narrator } from "./narrator.js";

/** Each module in `demos/` exports `play`. */
const DEMOS = readdirSync(new URL("demos", import.meta.url)).map((file) => file.replace(/\.ts$/, ""));

const name = process.argv[2] ?? "spec-plan-build";
if (!DEMOS.includes(name)) {
  console.error(`There is no demo "${name}". The demos are: ${DEMOS.join(", ")}.`);
  process.exit(2);
}

const narrator = new Narrator();
try {
  await (await import(`./demos/${name}.js`)).play(narrator);
  await narrator.finish();
} finally {
  await narrator.stop();
}
