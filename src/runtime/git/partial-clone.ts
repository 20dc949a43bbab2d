import { type Clock, retryingFaults } from "../../retry.js";
import type { Git, GitOptions, GitResult } from "./git.js";
import { findConnectionError } from "./push-result.js";

/** What a fetch brings beside commits and trees. */
export const NO_FILES = "blob:none";
export const SMALL_FILES = "blob:limit=1m";

/** Downloads for a private repository that gets the content of a file only when something needs it. */
export class PartialClone {
  constructor(
    readonly git: Git,
    private readonly clock: Clock,
  ) {}

  /** Network faults are retried, then thrown. What the server does not have is in the result. */
  fetch(specs: readonly string[], filter = NO_FILES, flags: readonly string[] = []): Promise<GitResult> {
    const quiet = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc"];
    const args = ["fetch", ...quiet, ...flags, `--filter=${filter}`, "--stdin", "origin"];
    return retryingFaults(this.clock, async () => {
      const result = await this.git.attempt(args, { input: `${specs.join("\n")}\n` });
      const error = result.code === 0 ? undefined : findConnectionError("fetch", result.stderr);
      if (error && !result.stderr.includes("not our ref")) throw error;
      return result;
    });
  }

  /** Downloads these files of each commit or tree, in one request. */
  async fetchFiles(revisions: readonly string[], paths: readonly string[]): Promise<void> {
    if (paths.length > 0) await this.fetchBlobs(await listMissingBlobs(this.git, revisions.map(treeOf), { paths }));
  }

  async fetchBlobs(blobs: readonly string[]): Promise<void> {
    if (blobs.length > 0) await this.refetch(blobs, NO_FILES);
  }

  /** Downloads every small file in these commits' history, in one request. */
  fetchSmallFiles(commits: readonly string[]): Promise<void> {
    return this.refetch(commits, SMALL_FILES);
  }

  /** Were the server told which commits are here, it would take their files to be here too. */
  private async refetch(objects: readonly string[], filter: string): Promise<void> {
    const { code, stderr } = await this.fetch(objects, filter, ["--refetch"]);
    if (code !== 0) throw new Error(`git fetch failed: ${stderr.trim()}`);
  }
}

export function treeOf(revision: string): string {
  return `${revision}^{tree}`;
}

/** What the repository lacks of these trees, or of these commits' history. Nothing is downloaded. */
export async function listMissingBlobs(
  git: Git,
  revisions: readonly string[],
  { paths = [], env }: { paths?: readonly string[] } & Pick<GitOptions, "env"> = {},
): Promise<string[]> {
  const args = ["rev-list", "--objects", "--quiet", "--missing=print", "--stdin", "--", ...paths];
  const lines = await git.run(args, { input: `${revisions.join("\n")}\n`, env });
  return lines.match(/(?<=^\?)\w+/gm) ?? [];
}
