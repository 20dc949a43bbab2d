import { cpSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { build, transform } from "esbuild";

const forNode = { bundle: true, platform: "node", target: "node20", mainFields: ["module", "main"] };

async function buildAction() {
  await build({
    ...forNode,
    entryPoints: { index: "action/main.ts" },
    outdir: "dist/action",
    outExtension: { ".js": ".mjs" },
    format: "esm",
    // Bundled CommonJS packages call require() for Node's own modules.
    banner: {
      js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
    },
  });
  cpSync("action/action.yml", "dist/action/action.yml");
  cpSync("workflows-catalog", "dist/action/catalog", { recursive: true, dereference: true });
  cpSync("action/workflows", "dist/workflows", { recursive: true });
}

/**
 * A command loads only the chunks that it needs. esbuild splits only ES modules, while only scripts can use V8's code
 * cache on Node 20, so each chunk is then turned into CommonJS for src/cli/bin.ts to load.
 */
async function buildCommandLine() {
  await build({ ...forNode, entryPoints: ["src/cli/bin.ts"], outfile: "dist/cli/towpath.cjs", format: "cjs" });
  cpSync("src/steps/custom-types.ts", "dist/step.d.ts");
  const { outputFiles } = await build({
    ...forNode,
    entryPoints: ["src/cli/main.ts"],
    outdir: "dist/cli/chunks",
    outExtension: { ".js": ".cjs" },
    format: "esm",
    splitting: true,
    write: false,
  });
  for (const { path, text } of outputFiles) {
    const { code } = await transform(text, {
      format: "cjs",
      target: "node20",
      supported: { "dynamic-import": false },
      // Less text to read at each start, while names stay legible in a stack trace.
      minifyWhitespace: true,
      lineLimit: 120,
    });
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, code);
  }
}

rmSync("dist", { recursive: true, force: true });
await buildCommandLine();
await buildAction();
