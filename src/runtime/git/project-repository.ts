import { spawnSync } from "node:child_process";
import { constants, copyFileSync, existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { ProblemError } from "../../problem.js";
import { readIfPresent } from "../journal/folder-files.js";
import { permitted } from "../process/paths.js";
import {
  BARE_CONFIG,
  type Env,
  Git,
  type GitResult,
  LFS_CONFIG,
  layOutRepository,
  RUN_FILES,
  removeStaleLock,
} from "./git.js";
import { moveIgnorePatterns } from "./inherited-ignores.js";
import { LargeFiles } from "./large-files.js";
import { OwnSubmodules } from "./own-submodules.js";

interface Place {
  /** The repository's own folder, which all its worktrees share. */
  common: string;
  top: string;
  /** The folders from the top down to the project. */
  names: string[];
}

/** A person's own repository, used as they would use it: with their configuration and credentials. */
export class ProjectRepository {
  constructor(
    readonly root: string,
    private readonly env: Env,
  ) {}

  attempt(...args: string[]): GitResult {
    const options = { cwd: this.root, env: this.env, encoding: "utf8", maxBuffer: 2 ** 30 } as const;
    const { status, stdout, stderr, error } = spawnSync("git", args, options);
    if (error) throw error;
    return { code: status ?? -1, stdout, stderr };
  }

  /** Undefined when the command fails or prints nothing. */
  line(...args: string[]): string | undefined {
    const { code, stdout } = this.attempt(...args);
    return (code === 0 && stdout.trim()) || undefined;
  }

  commitOf(revision: string): string | undefined {
    return this.line("rev-parse", "--quiet", "--verify", "--end-of-options", `${revision}^{commit}`);
  }

  /** The first of these names that a branch has, else the first. */
  chooseBranch(names: readonly string[]): string {
    const distinct = [...new Set(names)];
    const existing = distinct.length > 1 ? distinct.find((name) => this.commitOf(`refs/heads/${name}`)) : undefined;
    return existing ?? (names[0] as string);
  }

  head(): string {
    const head = this.line("rev-parse", "--show-prefix") === undefined ? this.commitOf("HEAD") : undefined;
    if (head) return head;
    throw new ProblemError({
      code: "judge.no-repository",
      message: `This work needs commits, and ${this.root} is not the top of a git repository that has one.`,
      next: "Commit the project, and run this from the top of the repository.",
    });
  }

  /**
   * A repository of Towpath's own that reads this one's objects and follows its rules, and writes nothing to it but
   * LFS content. It is laid out again each time, which also repairs what a full disk or a killed process left. The
   * caller holds its lock.
   */
  borrower(dir: string, attributes?: string): Git {
    const place = this.locate();
    const globalAttributes = place && this.line("config", "--path", "--get", "core.attributesFile");
    const config = globalAttributes && `[core]\n\tattributesFile = ${JSON.stringify(globalAttributes)}\n`;
    layOutRepository(dir, {
      config: BARE_CONFIG + (config ?? ""),
      "info/exclude": (place ? this.readInheritedIgnores(place) : "") + RUN_FILES,
      "info/attributes": attributes ?? (place ? readIfPresent(join(place.common, "info/attributes")) : "") ?? "",
      "objects/info/alternates": place ? join(place.common, "objects") : "",
    });
    const shallow = place && join(place.common, "shallow");
    if (shallow && existsSync(shallow)) copyFileSync(shallow, join(dir, "shallow"));
    const refs = readdirSync(join(dir, "refs"), { recursive: true }).map((name) => `refs/${name}`);
    const names = [...readdirSync(dir), ...refs];
    for (const name of names) if (name.endsWith(".lock")) removeStaleLock(join(dir, name));
    const git = new Git(dir, this.env);
    git.submodules = new OwnSubmodules(this, join(dir, "submodules"));
    if (place && attributes === undefined && git.hasProgram("git-lfs")) this.shareLfs(git, place);
    else rmSync(join(dir, LFS_CONFIG), { force: true });
    return git;
  }

  /** The repository in one of this one's folders. */
  enter(path: string): ProjectRepository {
    return new ProjectRepository(join(this.root, path), this.env);
  }

  /** The files that were added although a pattern ignores them. */
  listForcedFiles(): string[] {
    return this.inspect("ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
      .stdout.split("\0")
      .slice(0, -1);
  }

  /** The commit that is recorded for each submodule, by its path. */
  listSubmodules(): Map<string, string> {
    if (!existsSync(join(this.root, ".gitmodules"))) return new Map();
    const rows = this.inspect("ls-files", "-z", "--stage").stdout.matchAll(/(?:^|\0)160000 (\w+) 0\t([^\0]+)/g);
    return new Map([...rows].map(([, commit = "", path = ""]) => [path, commit]));
  }

  /** New content goes to the person's own LFS storage, so that their `git push` uploads it. */
  private shareLfs(git: Git, { common }: Place): void {
    const storage = resolve(common, this.line("config", "--get", "lfs.storage") ?? "lfs");
    const own = Object.entries(this.env).filter(([name]) => /^GIT_(LFS_|SSH|ASKPASS)/.test(name));
    git.settings = () => Object.fromEntries(own);
    git.lfs = new LargeFiles(git, { gitDir: common, storage, isOwn: true, downloads: true });
  }

  /** A step may have written the configuration, so the one program that a read of the index would start is turned off. */
  private inspect(...args: string[]): GitResult {
    return this.attempt("-c", "core.fsmonitor=false", ...args);
  }

  /** Undefined for a folder that is in no repository. */
  private locate(): Place | undefined {
    const { code, stdout } = this.attempt("rev-parse", "--git-common-dir", "--show-toplevel", "--show-prefix");
    const [common = "", top = "", prefix = ""] = stdout.split("\n");
    return code === 0 ? { common: resolve(this.root, common), top, names: prefix.split("/").slice(0, -1) } : undefined;
  }

  /** The rules from outside the folder, weakest first. */
  private readInheritedIgnores({ common, top, names }: Place): string {
    // A project in a folder that an outer repository ignores is no part of that repository.
    if (names.length > 0 && this.inspect("check-ignore", "--quiet", "--no-index", `../${names.at(-1)}`).code === 0)
      return "";
    const { XDG_CONFIG_HOME, HOME = "/" } = this.env;
    const configured = this.line("config", "--path", "--get", "core.excludesFile");
    const global = resolve(top, configured ?? join(XDG_CONFIG_HOME || join(HOME, ".config"), "git/ignore"));
    const read = (file: string, depth: number): string =>
      moveIgnorePatterns(permitted(file, constants.R_OK) ? readFileSync(file, "utf8") : "", names.slice(depth));
    const parents = names.map((_, depth) => read(join(top, ...names.slice(0, depth), ".gitignore"), depth));
    return [read(global, 0), read(join(common, "info/exclude"), 0), ...parents].join("");
  }
}
