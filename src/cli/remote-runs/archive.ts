import { rmSync } from "node:fs";
import { parseHiddenRef } from "../../github/thread/hidden-refs.js";
import { ALWAYS_READ } from "../../github/thread/read-journal.js";
import { ProblemError } from "../../problem.js";
import { credentialsFor } from "../../runtime/git/credentials.js";
import { BARE_CONFIG, Git, layOutRepository } from "../../runtime/git/git.js";
import { readPush } from "../../runtime/git/push-result.js";
import type { PushResult, RefUpdate } from "../../runtime/git/repository.js";
import { scratchFolder } from "../../runtime/process/scratch-folder.js";
import type { Connection } from "../../setup/connection.js";
import { DEFAULT_REF_PREFIX } from "../../setup/install/layout.js";

/** One hidden branch's newest commit. */
export interface StoredBranch {
  number: number;
  commit: string;
  /** The id of each file's content, by its name. */
  blobs: ReadonlyMap<string, string>;
  read(name: string): string | undefined;
}

/** Bounds memory, whatever the number of runs. */
const BATCH = 500;
/** JSON holds no raw control character. */
const SEPARATOR = "\u0001";

/** A repository's hidden branches, read in bulk: the number of git processes does not grow with each run. */
export class Archive {
  readonly prefix: string;
  private readonly git: Git;

  private constructor({ url, token, env, working }: Connection) {
    const dir = scratchFolder("runs");
    layOutRepository(dir, { config: `${BARE_CONFIG}[remote "origin"]\n\turl = ${url}.git\n` });
    this.git = new Git(dir, env);
    this.git.settings = () => credentialsFor(`${url}.git`, token);
    this.prefix = working?.refPrefix ?? DEFAULT_REF_PREFIX;
  }

  static async use<T>(connection: Connection, work: (archive: Archive) => Promise<T>): Promise<T> {
    const archive = new Archive(connection);
    try {
      return await work(archive);
    } finally {
      rmSync(archive.git.dir, { recursive: true, force: true });
    }
  }

  /** The commit of each hidden ref, by its name under the prefix. */
  async refs(): Promise<Map<string, string>> {
    const lines = (await this.remote(["ls-remote", "origin", `${this.prefix}/*`])).split("\n").filter(Boolean);
    return new Map(
      lines
        .map((line) => line.split("\t") as [string, string])
        .map(([commit, ref]) => [ref.slice(this.prefix.length + 1), commit]),
    );
  }

  /** The newest commit holds a whole journal, so no history is fetched. */
  async *read(threads: ReadonlyMap<number, string>): AsyncGenerator<StoredBranch> {
    if (threads.size === 0) return;
    const fetch = ["fetch", "--quiet", "--depth=1", "--no-tags", "--no-write-fetch-head", "--stdin", "origin"];
    await this.remote(fetch, lines(threads.values()));
    const all = [...threads];
    for (let from = 0; from < all.length; from += BATCH) {
      const batch = all.slice(from, from + BATCH);
      const trees = await this.filesOf(batch.map(([, commit]) => commit));
      const wanted = [...trees.values()].flatMap((files) => [...files].filter(([name]) => ALWAYS_READ.test(name)));
      const texts = await this.textsOf(wanted.map(([, blob]) => blob));
      for (const [number, commit] of batch) {
        const blobs = trees.get(commit) ?? new Map<string, string>();
        const read = (name: string): string | undefined => {
          const blob = blobs.get(name);
          return blob && (texts.get(blob) ?? this.git.readSync(blob).toString());
        };
        yield { number, commit, blobs, read };
      }
    }
  }

  /** All of the refs or none, and only if each still stands at `from`. */
  async delete(refs: readonly RefUpdate[]): Promise<PushResult> {
    const leases = refs.map(({ ref, from }) => `--force-with-lease=${ref}:${from}`);
    const specs = refs.map(({ ref }) => `:${ref}`);
    const result = await this.git.attempt(["push", "--atomic", "--porcelain", ...leases, "origin", ...specs]);
    try {
      return readPush(result);
    } catch {
      throw failed(result.stderr, "write");
    }
  }

  private async filesOf(commits: readonly string[]): Promise<Map<string, Map<string, string>>> {
    const listing = await this.git.run(["diff-tree", "--stdin", "--root", "-r"], { input: lines(commits) });
    const trees = new Map<string, Map<string, string>>();
    let files = new Map<string, string>();
    for (const line of listing.split("\n")) {
      const [, blob, name] = /^:\d+ \d+ \w+ (\w+) A\t(.*)$/.exec(line) ?? [];
      if (blob && name) files.set(name, blob);
      else {
        files = new Map();
        trees.set(line, files);
      }
    }
    return trees;
  }

  private async textsOf(blobs: readonly string[]): Promise<Map<string, string>> {
    const args = ["cat-file", `--batch=${SEPARATOR}%(objectname)`, "--buffer"];
    const records = (await this.git.run(args, { input: lines(blobs) })).split(SEPARATOR).slice(1);
    return new Map(
      records.map((record) => [record.slice(0, record.indexOf("\n")), record.slice(record.indexOf("\n") + 1, -1)]),
    );
  }

  private async remote(args: readonly string[], input?: string): Promise<string> {
    const { code, stdout, stderr } = await this.git.attempt(args, { input });
    if (code !== 0) throw failed(stderr, "read");
    return stdout;
  }
}

/** The hidden branch of each issue or pull request, by its number. */
export function threadsIn(refs: ReadonlyMap<string, string>): Map<number, string> {
  const threads = new Map<number, string>();
  for (const [name, commit] of refs) {
    const ref = parseHiddenRef(name);
    if (ref?.kind === "journal") threads.set(ref.number, commit);
  }
  return threads;
}

function lines(items: Iterable<string>): string {
  return [...new Set(items)].map((item) => `${item}\n`).join("");
}

function failed(detail: string, access: "read" | "write"): ProblemError {
  const next = `Check the network, and that the token has ${access} access to contents.`;
  return new ProblemError({ code: "github.git-failed", message: "git could not reach the stored runs.", next, detail });
}
