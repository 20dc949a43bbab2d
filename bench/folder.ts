import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { SAMPLE } from "../test/playground/stage.js";

export const CLI = fileURLToPath(new URL("../dist/cli/towpath.cjs", import.meta.url));

export async function inScratchFolder<T>(work: (folder: string) => T | Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), "towpath-bench-"));
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export function write(folder: string, files: Record<string, string>): void {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
}

/** Commits a copy of the sample project that has these files and a scripted agent, and returns its root. */
export function sampleProject(folder: string, agent: string, files = {}, test = "node --test"): string {
  const root = join(folder, "project");
  const agents = { scripted: { command: [process.execPath, agent, join(folder, "calls")] } };
  cpSync(SAMPLE, root, { recursive: true });
  write(root, { ...files, ".github/towpath.yml": JSON.stringify({ agent: "scripted", agents, test }) });
  commitAll(root);
  return root;
}

export function towpath(cwd: string, ...args: string[]): string {
  return call(cwd, process.execPath, CLI, ...args);
}

export function commitAll(cwd: string): void {
  for (const args of [
    ["init", "--initial-branch=main"],
    ["add", "."],
    ["commit", "--quiet", "--message=Start"],
  ])
    call(cwd, "git", "-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0", ...args);
  call(cwd, "git", "repack", "-adq");
}

function call(cwd: string, program: string, ...args: string[]): string {
  const env = { PATH: process.env.PATH, HOME: dirname(cwd) };
  return execFileSync(program, args, { cwd, env, encoding: "utf8", stdio: "pipe", maxBuffer: 2 ** 28 });
}
