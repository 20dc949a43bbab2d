import { execFile, spawnSync } from "node:child_process";
import { devNull } from "node:os";

export interface GitOptions {
  input?: Buffer | string;
  env?: Record<string, string>;
}

/** The machine's git configuration and credentials never reach the local GitHub. */
function environment(extra: Record<string, string> = {}): NodeJS.ProcessEnv {
  return {
    PATH: process.env.PATH,
    GIT_CONFIG_GLOBAL: devNull,
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_TERMINAL_PROMPT: "0",
    LC_ALL: "C",
    TZ: "UTC",
    ...extra,
  };
}

export function identity(name: string, email: string, date?: string): Record<string, string> {
  return Object.fromEntries(
    ["AUTHOR", "COMMITTER"].flatMap((role) => [
      [`GIT_${role}_NAME`, name],
      [`GIT_${role}_EMAIL`, email],
      ...(date ? [[`GIT_${role}_DATE`, date]] : []),
    ]),
  );
}

/** Blocks the event loop, so it must never talk to the server. */
export function gitSync(cwd: string, args: string[], options: GitOptions = {}): Buffer | Error {
  const result = spawnSync("git", args, {
    cwd,
    input: options.input,
    env: environment(options.env),
    maxBuffer: 2 ** 30,
  });
  return result.status === 0 ? result.stdout : new Error(`git ${args.join(" ")}: ${result.error ?? result.stderr}`);
}

export function git(cwd: string, args: string[], options: GitOptions = {}): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const settings = { cwd, env: environment(options.env), encoding: "buffer", maxBuffer: 2 ** 30 } as const;
    const child = execFile("git", args, settings, (error, stdout) =>
      error ? reject(Object.assign(error, { stdout })) : resolve(stdout),
    );
    // Git may exit before it has read its input; its exit status says whether that matters.
    child.stdin?.on("error", () => {}).end(options.input);
  });
}
