import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build, type Plugin } from "esbuild";

const ENTRY = new URL("worker.ts", import.meta.url);

const keepFileUrls: Plugin = {
  name: "keep-file-urls",
  setup({ onLoad }) {
    onLoad({ filter: /\.ts$/ }, ({ path }) => ({
      contents: readFileSync(path, "utf8").replaceAll("import.meta.url", JSON.stringify(pathToFileURL(path))),
      loader: "ts",
    }));
  },
};

/** Octokit's parser for very large numbers takes a tenth of a schedule's time. The local GitHub has no such number. */
const plainJson: Plugin = {
  name: "plain-json",
  setup({ onLoad }) {
    onLoad({ filter: /json-with-bigint\.c?js$/ }, () => ({
      contents: "export const { parse: JSONParse, stringify: JSONStringify } = JSON;",
    }));
  },
};

/** The worker as one file, which runs faster than through tsx. Edits to the source do not reach a run under way. */
export async function bundleWorker(folder: string) {
  const outfile = join(folder, "worker.mjs");
  await build({
    entryPoints: [fileURLToPath(ENTRY)],
    outfile,
    bundle: true,
    platform: "node",
    format: "esm",
    mainFields: ["module", "main"],
    banner: { js: `const require = (await import("node:module")).createRequire(${JSON.stringify(ENTRY)});` },
    plugins: [keepFileUrls, plainJson],
    logLevel: "error",
  });
  return outfile;
}
