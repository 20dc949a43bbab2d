import { cpSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { cp } from "node:fs/promises";
import { dirname } from "node:path";
import { build, transform } from "esbuild";
import { thirdPartyNotices } from "./notices.mjs";

/** `import { z }` keeps every export of zod alive, some sixty languages of error messages among them. */
const zodInEnglish = {
  name: "zod-in-english",
  setup({ onLoad }) {
    onLoad({ filter: /zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js";',
    }));
  },
};

/**
 * @actions/core imports a whole HTTP client for `getIDToken`. Chunks are cut between modules, so the client would be
 * loaded by every job. Instead that function is bundled apart, and what nothing else calls is left out here.
 */
const idTokenApart = {
  name: "id-token-apart",
  setup({ onResolve, resolve }) {
    onResolve({ filter: /^\.\/id-token\.js$/ }, () => ({ path: "./id-token.mjs", external: true }));
    onResolve({ filter: /^\.\/oidc-utils\.js$|^@actions\/(http-client|exec|io)|^(undici|tunnel)$/ }, async (found) => {
      if (found.pluginData) return undefined;
      const { kind, resolveDir } = found;
      return { ...(await resolve(found.path, { kind, resolveDir, pluginData: true })), sideEffects: false };
    });
  },
};

const forNode = {
  bundle: true,
  platform: "node",
  target: "node20",
  mainFields: ["module", "main"],
  plugins: [zodInEnglish],
  metafile: true,
};

/** Less text to read at each start, while a stack trace keeps its names and points into a short line. */
const compact = { minifyWhitespace: true, lineLimit: 120 };

/** What the source imports on demand, such as each kind of step, becomes a chunk that only the jobs that need it load. */
async function buildAction() {
  const options = {
    ...forNode,
    ...compact,
    minifySyntax: true,
    outdir: "dist/action",
    outExtension: { ".js": ".mjs" },
    format: "esm",
    // Bundled CommonJS packages call require() for Node's own modules.
    banner: {
      js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
    },
  };
  const [main, idToken] = await Promise.all([
    build({
      ...options,
      splitting: true,
      chunkNames: "chunks/[name]-[hash]",
      entryPoints: { index: "action/main.ts" },
      plugins: [...forNode.plugins, idTokenApart],
    }),
    build({ ...options, entryPoints: ["action/id-token.ts"] }),
  ]);
  const outputs = { ...main.metafile.outputs, ...idToken.metafile.outputs };
  writeFileSync("dist/action/THIRD-PARTY-NOTICES.txt", thirdPartyNotices({ outputs }));
  cpSync("LICENSE", "dist/action/LICENSE");
  cpSync("action/action.yml", "dist/action/action.yml");
  // On Node 24, `cpSync` ignores `dereference` and leaves links that point into this checkout.
  await cp("workflows-catalog", "dist/action/catalog", { recursive: true, dereference: true });
  cpSync("action/workflows", "dist/workflows", { recursive: true });
}

/**
 * A command loads only the chunks that it needs. esbuild splits only ES modules, while only scripts can use V8's code
 * cache on Node 20, so each chunk is then turned into CommonJS for src/cli/bin.ts to load.
 */
async function buildCommandLine() {
  await build({ ...forNode, entryPoints: ["src/cli/bin.ts"], outfile: "dist/cli/towpath.cjs", format: "cjs" });
  cpSync("src/steps/custom-types.ts", "dist/step.d.ts");
  const { outputFiles, metafile } = await build({
    ...forNode,
    entryPoints: ["src/cli/main.ts"],
    outdir: "dist/cli/chunks",
    outExtension: { ".js": ".cjs" },
    format: "esm",
    splitting: true,
    write: false,
  });
  writeFileSync("dist/cli/THIRD-PARTY-NOTICES.txt", thirdPartyNotices(metafile));
  for (const { path, text } of outputFiles) {
    const { code } = await transform(text, {
      format: "cjs",
      target: "node20",
      supported: { "dynamic-import": false },
      ...compact,
    });
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, code);
  }
}

async function buildApp() {
  const { metafile } = await build({
    ...forNode,
    ...compact,
    entryPoints: ["src/app/main.ts"],
    outfile: "dist/app/server.cjs",
    format: "cjs",
  });
  writeFileSync("dist/app/THIRD-PARTY-NOTICES.txt", thirdPartyNotices(metafile));
  cpSync("app.yml", "dist/app/app.yml");
}

rmSync("dist", { recursive: true, force: true });
await Promise.all([buildCommandLine(), buildAction(), buildApp()]);
