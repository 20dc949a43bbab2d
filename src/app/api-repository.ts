import pLimit from "p-limit";
import { Lru } from "toad-cache";
import { type Api, ifMissing } from "../github/client/api.js";
import { NeedsJob } from "../github/services.js";
import { ALWAYS_READ } from "../github/thread/read-journal.js";
import type { DefaultBranchFiles, RepositoryReader, Snapshot } from "../runtime/git/repository.js";
import { type ProjectFiles, WORKFLOWS_FOLDER } from "../workflow/project-files.js";

/** Object ids by path. */
type Tree = ReadonlyMap<string, string>;

const MAX_BLOBS = 200;
const SIDE_BY_SIDE = 8;

/** Git objects never change, so these are never stale. They are kept apart by repository. */
const blobs = new Lru<Buffer>(1000);
const trees = new Lru<Tree>(500);
const LARGEST_KEPT = { blob: 64 * 1024, tree: 500 };

/** As much of a repository as one event needs, read through the API. */
export class ApiRepository implements RepositoryReader {
  private readonly loaded = new Map<string, Buffer>();
  private readonly missed = new Set<string>();

  constructor(private readonly api: Api) {}

  /**
   * Stored files are read synchronously and only on demand, which the API cannot do. So `work`, which must be safe
   * to repeat, is done again with the files that it lacked, until it lacks none.
   */
  async reading<T>(work: () => Promise<T>): Promise<T> {
    for (;;) {
      this.missed.clear();
      const outcome = work();
      await outcome.catch(() => undefined);
      if (this.missed.size === 0) return outcome;
      await this.load([...this.missed]);
    }
  }

  async fetch(ref: string): Promise<string | undefined> {
    const { octokit, repo } = this.api;
    return (await octokit.git.getRef({ ...repo, ref: ref.replace(/^refs\//, "") }).catch(ifMissing))?.data.object.sha;
  }

  async has(commit: string): Promise<boolean> {
    return (await this.tree(commit).catch(ifMissing)) !== undefined;
  }

  async snapshot(commit: string): Promise<Snapshot> {
    const tree = await this.tree(commit);
    await this.load([...tree].filter(([path]) => ALWAYS_READ.test(path)).map(([, id]) => id));
    return { names: new Set(tree.keys()), read: (name) => this.blob(tree.get(name) as string) };
  }

  async read(commit: string, path: string): Promise<string | undefined> {
    const id = (await this.tree(commit)).get(path);
    if (id) await this.load([id]);
    return id && this.blob(id).toString();
  }

  async changedPaths(from: string, to: string): Promise<string[]> {
    const [before, after] = await Promise.all([this.tree(from), this.tree(to)]);
    return [...new Set([...before.keys(), ...after.keys()])].filter((path) => before.get(path) !== after.get(path));
  }

  async rules(commit: string): Promise<DefaultBranchFiles> {
    const [top = ""] = WORKFLOWS_FOLDER.split("/");
    const id = (await this.list(commit, "folders")).get(top);
    const tree = new Map([...(id ? await this.tree(id) : [])].map(([path, blob]) => [`${top}/${path}`, blob]));
    const files: ProjectFiles = {
      read: (path) => (tree.has(path) ? this.blob(tree.get(path) as string).toString() : undefined),
      list(folder) {
        const inside = [...tree.keys()].filter((path) => path.startsWith(`${folder}/`));
        return [...new Set(inside.map((path) => path.slice(folder.length + 1).split("/")[0] as string))].sort();
      },
    };
    await this.load([...tree].filter(([path]) => path.endsWith("/workflow.yml")).map(([, blob]) => blob));
    return { files, folder: "", version: id ?? "" };
  }

  private blob(id: string): Buffer {
    const blob = this.loaded.get(id) ?? blobs.get(this.keyOf(id));
    if (blob) return blob;
    this.missed.add(id);
    throw new NeedsJob();
  }

  private async load(ids: readonly string[]): Promise<void> {
    const { octokit, repo } = this.api;
    if (new Set([...this.loaded.keys(), ...ids]).size > MAX_BLOBS) throw new NeedsJob();
    const download = async (file_sha: string): Promise<Buffer> => {
      const { data } = await octokit.git.getBlob({ ...repo, file_sha });
      const blob = Buffer.from(data.content, "base64");
      if (blob.length <= LARGEST_KEPT.blob) blobs.set(this.keyOf(file_sha), blob);
      return blob;
    };
    const limit = pLimit(SIDE_BY_SIDE);
    for (const [id, blob] of await Promise.all(
      ids.map(
        async (id) => [id, this.loaded.get(id) ?? blobs.get(this.keyOf(id)) ?? (await limit(download, id))] as const,
      ),
    ))
      this.loaded.set(id, blob);
  }

  private tree(id: string): Promise<Tree> {
    return this.list(id, "files");
  }

  /** All of a tree's files, or only the folders at its top. */
  private async list(id: string, what: "files" | "folders"): Promise<Tree> {
    const key = this.keyOf(`${id} ${what}`);
    const known = trees.get(key);
    if (known) return known;
    const recursive = what === "files" ? "1" : undefined;
    const { data } = await this.api.octokit.git.getTree({ ...this.api.repo, tree_sha: id, recursive });
    if (data.truncated) throw new NeedsJob();
    const entries = data.tree.filter(({ type }) => (type === "tree") === (what === "folders"));
    const tree = new Map(entries.map(({ path, sha }) => [path, sha]));
    if (tree.size <= LARGEST_KEPT.tree) trees.set(key, tree);
    return tree;
  }

  private keyOf(id: string): string {
    return `${this.api.repo.owner}/${this.api.repo.repo} ${id}`;
  }
}
