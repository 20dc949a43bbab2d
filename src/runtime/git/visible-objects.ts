import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import { configureBlobRequests, serveBlobRequests } from "./blob-requests.js";
import { listMissingBlobs, type PartialClone, treeOf } from "./partial-clone.js";

/**
 * The git objects that programs on a runner can read: copies of those in the history of the work and its base. The job's
 * own repository also has journals, sessions and dropped commits.
 */
export class VisibleObjects {
  private readonly admitted = new Set<string>();
  /** The commits whose every file is in the folder. */
  private readonly complete = new Set<string>();
  /** As last admitted, so that nothing more is supplied of a history that a force-push has dropped. */
  private tips = { head: "", bases: [] as readonly string[] };
  private hasSmallFiles = false;
  /** How many large files come along with the next one that is asked for. */
  private readAhead = 4;
  private readonly exclusive = pLimit(1);

  private constructor(
    private readonly clone: PartialClone,
    readonly folder: string,
  ) {}

  static async open(clone: PartialClone, folder: string): Promise<VisibleObjects> {
    mkdirSync(join(folder, "pack"), { recursive: true });
    const objects = new VisibleObjects(clone, folder);
    await serveBlobRequests(folder, (blobs) => objects.exclusive(() => objects.supply(blobs)));
    return objects;
  }

  /** For a `.git` that borrows these objects, so that it can ask for older files. */
  get config(): string {
    return configureBlobRequests(this.folder);
  }

  /**
   * Makes these commits readable, with their history but not its files. Those are there for the tips and for the work's
   * own commits, back to where it left the bases. Each object is copied once.
   */
  admit(head: string, bases: readonly string[]): Promise<void> {
    return this.exclusive(async () => {
      const { clone, admitted, complete } = this;
      this.tips = { head, bases };
      const tips = [head, ...bases];
      if (tips.every((tip) => complete.has(tip))) return;
      const fresh = tips.filter((tip) => !admitted.has(tip));
      if (fresh.length > 0) await this.copy([...fresh, ...[...admitted].map((tip) => `^${tip}`)], "--revs");
      for (const tip of fresh) admitted.add(tip);

      const needed = [...tips, ...(await this.listWork(head, bases))].filter((commit) => !complete.has(commit));
      const trees = needed.map(treeOf);
      const lacking = await this.listLacking(trees);
      if (lacking.length > 0) {
        await clone.fetchBlobs(await listMissingBlobs(clone.git, trees));
        await this.copy(lacking);
      }
      for (const commit of needed) complete.add(commit);
    });
  }

  private async listWork(head: string, bases: readonly string[]): Promise<string[]> {
    if (bases.length === 0 || bases.includes(head)) return [];
    return (await this.clone.git.run(["rev-list", "--boundary", head, "--not", ...bases])).match(/\w+/g) ?? [];
  }

  /**
   * Git asks for one commit's files at a time. So the first request brings all small files of the history, and each
   * request for a large one brings more of the others.
   */
  private async supply(blobs: readonly string[]): Promise<boolean> {
    const { clone } = this;
    const { head, bases } = this.tips;
    const history = [head, ...bases];
    const lacking = new Set(await this.listLacking(history));
    const wanted = blobs.filter((blob) => lacking.has(blob));
    if (wanted.length === 0) return false;
    // The head may not be pushed yet.
    if (!this.hasSmallFiles) await clone.fetchSmallFiles(bases.length > 0 ? bases : [head]);
    this.hasSmallFiles = true;
    const absent = new Set(await listMissingBlobs(clone.git, history));
    const large = wanted.filter((blob) => absent.delete(blob));
    if (large.length > 0) {
      const ahead = [...absent].slice(0, this.readAhead);
      await clone.fetchBlobs([...large, ...ahead]);
      for (const blob of ahead) absent.delete(blob);
      this.readAhead *= 4;
    }
    await this.copy([...lacking].filter((blob) => !absent.has(blob)));
    return true;
  }

  private listLacking(revisions: readonly string[]): Promise<string[]> {
    return listMissingBlobs(this.clone.git, revisions, { env: { GIT_OBJECT_DIRECTORY: this.folder } });
  }

  private async copy(objects: readonly string[], ...flags: string[]): Promise<void> {
    const pack = join(this.folder, "pack/pack");
    const args = ["pack-objects", "--quiet", "--window=0", "--missing=allow-any", ...flags, pack];
    const name = await this.clone.git.line(args, { input: `${objects.join("\n")}\n` });
    // It tells `git fsck` and `git gc` that the missing files are no damage.
    writeFileSync(`${pack}-${name}.promisor`, "");
  }
}
