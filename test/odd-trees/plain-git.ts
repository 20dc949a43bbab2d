import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync } from "node:fs";
import { dirname, join } from "node:path";
import { git, gitSync } from "../local-github/git/command.js";
import type { Stage } from "../playground/stage.js";
import { type Entry, SETUP, TEST } from "./project.js";

/** The hosted repository as people have it: through git alone, with none of Towpath's code. */
export class PlainGit {
  constructor(private readonly stage: Stage) {}

  private run(folder: string, args: string[], input?: Buffer) {
    const output = gitSync(folder, args, { input });
    if (output instanceof Error) throw output;
    return output.toString("latin1");
  }

  private clone(option: string) {
    const folder = mkdtempSync(join(this.stage.folder, "clone-"));
    this.run(folder, ["clone", "--quiet", option, this.stage.repo.gitDir, "project"]);
    return join(folder, "project");
  }

  /** Stores the bytes as they are, whatever the attributes say, as old commits and other tools do. */
  async push(login: string, branch: string, entries: Entry[]) {
    const folder = this.clone("--bare");
    const quote = (path: string) =>
      `"${path.replace(/[^\w./]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`)}"`;
    const changes = entries.map(({ path, text, mode = "100644" }) => {
      if (text === undefined) return `D ${quote(path)}`;
      if (mode === "160000") return `M ${mode} ${text} ${quote(path)}`;
      return `M ${mode} inline ${quote(path)}\ndata ${text.length}\n${text}`;
    });
    const ref = `refs/heads/${branch}`;
    const header = [
      `commit ${ref}`,
      `committer ${login} <${login}@example.com> now`,
      "data 7\nBy hand",
      `from ${ref}^0`,
    ];
    const input = Buffer.from(`${[...header, ...changes].join("\n")}\n`, "latin1");
    this.run(folder, ["fast-import", "--quiet", "--date-format=now"], input);
    await git(folder, ["push", "--quiet", this.stage.repo.cloneUrl(login), ref]);
    await this.stage.github.settled();
  }

  /** The mode and object of each path. */
  listFiles(commit: string) {
    const lines = this.run(this.stage.repo.gitDir, ["ls-tree", "-r", "-z", commit]).split("\0").slice(0, -1);
    return new Map(lines.map((line) => [line.slice(line.indexOf("\t") + 1), line.slice(0, line.indexOf("\t"))]));
  }

  read(commit: string, path: string) {
    const [, type, object = ""] = this.listFiles(commit).get(path)?.split(" ") ?? [];
    return type === "blob" ? this.run(this.stage.repo.gitDir, ["cat-file", "blob", object]) : undefined;
  }

  /** Whether set-up and the test command pass in a new clone, with a new home folder. */
  passes(commit: string) {
    const cwd = this.clone("--no-checkout");
    this.run(cwd, ["checkout", "--quiet", "--detach", commit]);
    const HOME = join(dirname(cwd), "home");
    mkdirSync(HOME);
    const env = { HOME, PATH: `${dirname(process.execPath)}:/usr/bin:/bin` };
    return spawnSync("sh", ["-c", `${SETUP} && ${TEST}`], { cwd, env }).status === 0;
  }
}
