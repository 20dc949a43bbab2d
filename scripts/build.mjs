import { cpSync, rmSync } from "node:fs";
import { build } from "esbuild";

rmSync("dist", { recursive: true, force: true });

await build({
  entryPoints: { index: "action/main.ts" },
  outdir: "dist/action",
  outExtension: { ".js": ".mjs" },
  bundle: true,
  platform: "node",
  target: "node20",
  format: "esm",
  mainFields: ["module", "main"],
  // Bundled CommonJS packages call require() for Node's own modules.
  banner: {
    js: 'import { createRequire as __require } from "node:module"; const require = __require(import.meta.url);',
  },
});
cpSync("action/action.yml", "dist/action/action.yml");
cpSync("workflows-catalog", "dist/action/catalog", { recursive: true });
cpSync("action/workflows", "dist/workflows", { recursive: true });
