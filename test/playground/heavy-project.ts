import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { cpSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CONFIG_PATH } from "../../src/config/config.js";
import { SAMPLE, type Stage } from "./stage.js";

export interface Weight {
  /** The size of each version of a file that has since been deleted. */
  old?: number[];
  /** The size of each file that is still there. */
  tip?: number[];
}

/** Makes a repository of the sample project with files that do not compress. Each commit adds a line to `log.txt`. */
export function makeHeavyProject(root: string, { old = [], tip = [] }: Weight) {
  const git = (...args: string[]) =>
    execFileSync("git", ["-c", "user.name=admin", "-c", "user.email=admin@example.com", ...args], {
      cwd: root,
      env: { PATH: process.env.PATH },
    });
  const commit = (message: string) => {
    writeFileSync(join(root, "log.txt"), `${message}\n`, { flag: "a" });
    git("-c", "core.compression=0", "add", "--all");
    git("commit", "--quiet", "--message", message);
  };
  cpSync(SAMPLE, root, { recursive: true });
  mkdirSync(join(root, ".github"), { recursive: true });
  writeFileSync(join(root, CONFIG_PATH), "agent: claude\ntest: node --test\n");
  writeFileSync(join(root, ".gitattributes"), "*.bin -delta\n");
  git("init", "--quiet", "--initial-branch=main");
  for (const [number, size] of old.entries()) {
    writeFileSync(join(root, "old.bin"), randomBytes(size));
    commit(`Version ${number}`);
  }
  rmSync(join(root, "old.bin"), { force: true });
  for (const [number, size] of tip.entries()) writeFileSync(join(root, `tip-${number}.bin`), randomBytes(size));
  commit("Today");
  return root;
}

/** What jobs and the App download meanwhile: the bytes of every answer, and how often git fetches. */
export async function measureDownloads({ github }: Stage, work: () => Promise<unknown>) {
  const before = github.requests.length;
  await work();
  const requests = github.requests.slice(before).filter(({ actor }) => actor?.endsWith("[bot]"));
  return {
    bytes: requests.reduce((sum, { bytes = 0 }) => sum + bytes, 0),
    fetches: requests.filter(({ query }) => query.includes("git-upload-pack")).length,
  };
}
