import { mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { Script } from "node:vm";

/** The commands that people and scripts call often enough for start-up time to matter. */
const CACHED_COMMANDS = ["run", "resume", "status", "approve", "validate", "inspect"];

export interface ChunkLoader {
  load(name: string): unknown;
  /** Saves what V8 has compiled so far, for the chunks that had no usable cache. */
  saveCache(): void;
}

/**
 * Loads the command line's chunks through V8's code cache. The cache is code, so it lives beside the chunks and is
 * used only when the folder belongs to this user and nobody else can write to it. Each build starts without one.
 */
export function chunkLoader(folder: string, command: string, requireBuiltIn: (id: string) => unknown): ChunkLoader {
  const cacheRoot = `${folder}/cache`;
  // V8 caches only the functions that have run, and those differ by command.
  const cacheOf = (name: string): string => `${cacheRoot}/${process.version}-${process.arch}-${command}-${name}`;
  const cached = CACHED_COMMANDS.includes(command);
  const readable = cached && isPrivate(cacheRoot);
  const modules = new Map<string, { exports: unknown }>();
  const uncached = new Map<string, Script>();

  const load = (name: string): unknown => {
    const known = modules.get(name);
    if (known) return known.exports;
    const module = { exports: {} };
    modules.set(name, module);
    const filename = `${folder}/chunks/${name}`;
    const cachedData = readable ? attempt(() => readFileSync(cacheOf(name))) : undefined;
    const source = `(function (module, exports, require) {"use strict";${readFileSync(filename, "utf8")}\n})`;
    const script = new Script(source, { filename, cachedData });
    if (cached && (!cachedData || script.cachedDataRejected)) uncached.set(name, script);
    const require = (id: string): unknown => (id.startsWith("./") ? load(id.slice(2)) : requireBuiltIn(id));
    script.runInThisContext()(module, module.exports, require);
    return module.exports;
  };

  const save = (): void => {
    mkdirSync(cacheRoot, { recursive: true, mode: 0o700 });
    if (!isPrivate(cacheRoot)) return;
    for (const [name, script] of uncached) {
      const draft = `${cacheOf(name)}.${process.pid}`;
      writeFileSync(draft, script.createCachedData());
      renameSync(draft, cacheOf(name));
    }
  };
  return { load, saveCache: () => uncached.size > 0 && attempt(save) };
}

function isPrivate(folder: string): boolean {
  const stats = attempt(() => statSync(folder));
  return stats !== undefined && stats.uid === process.getuid?.() && (stats.mode & 0o022) === 0;
}

/** The cache is only a short cut: a read-only installation works without it. */
function attempt<T>(act: () => T): T | undefined {
  try {
    return act();
  } catch {
    return undefined;
  }
}
