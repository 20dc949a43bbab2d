import { mkdirSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import type { Git } from "./git.js";

/** The git objects that programs in a work tree can read: the whole repository's, or once confined, copies of some. */
export class VisibleObjects {
  private admitted?: Set<string>;
  private readonly exclusive = pLimit(1);

  constructor(
    private readonly git: Git,
    private readonly copies: string,
  ) {}

  get folder(): string {
    return this.admitted ? this.copies : join(this.git.dir, "objects");
  }

  confine(): void {
    mkdirSync(join(this.copies, "pack"), { recursive: true });
    this.admitted ??= new Set();
  }

  /** Makes these commits readable, with their history. Each object is copied once. */
  admit(commits: readonly string[]): Promise<void> {
    return this.exclusive(async () => {
      const { admitted } = this;
      const fresh = commits.filter((commit) => admitted?.has(commit) === false);
      if (!admitted || fresh.length === 0) return;
      const input = `${[...fresh, ...[...admitted].map((commit) => `^${commit}`)].join("\n")}\n`;
      const flags = ["--quiet", "--revs", "--window=0", "--missing=allow-promisor"];
      await this.git.run(["pack-objects", ...flags, join(this.copies, "pack/pack")], { input });
      for (const commit of fresh) admitted.add(commit);
    });
  }
}
