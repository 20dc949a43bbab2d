import { spawnSync } from "node:child_process";
import { copyFileSync, existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { ProblemError } from "../../problem.js";
import { BARE_CONFIG, type Env, Git, type GitResult, layOutRepository, RUN_FILES } from "./git.js";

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

  head(): string {
    const head = this.line("rev-parse", "--show-prefix") === undefined ? this.commitOf("HEAD") : undefined;
    if (head) return head;
    throw new ProblemError({
      code: "judge.no-repository",
      message: `This work needs commits, and ${this.root} is not the top of a git repository that has one.`,
      next: "Commit the project, and run this from the top of the repository.",
    });
  }

  /** A repository of Towpath's own that reads this one's objects, and writes nothing to it. */
  borrower(dir: string): Git {
    const own = (name: string): string => resolve(this.root, this.line("rev-parse", "--git-path", name) ?? name);
    if (!existsSync(join(dir, "HEAD")))
      layOutRepository(dir, {
        config: BARE_CONFIG,
        "info/exclude": RUN_FILES,
        "objects/info/alternates": own("objects"),
      });
    if (existsSync(own("shallow"))) copyFileSync(own("shallow"), join(dir, "shallow"));
    return new Git(dir, this.env);
  }
}
