import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { ACTION_CODE, ACTION_FOLDER } from "../../src/setup/install/layout.js";
import { ROOT } from "../playground/stage.js";

// A job ends before V8's optimising compilers pay for themselves, and they take a fifth of its CPU time.
const ENTRY = `import { setFlagsFromString } from "node:v8";
setFlagsFromString("--liftoff-only --no-turbofan");
await import(${JSON.stringify(pathToFileURL(join(ROOT, "dist/action/index.mjs")))});
`;

/** Makes a project run the built action from `dist`. Its own copy of 3 MB would be packed and unpacked twice a job. */
export function linkAction(root: string) {
  const folder = join(root, ACTION_FOLDER, ACTION_CODE);
  rmSync(folder, { recursive: true });
  mkdirSync(folder);
  writeFileSync(join(folder, "index.mjs"), ENTRY);
}
