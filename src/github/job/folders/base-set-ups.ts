import pLimit from "p-limit";
import { childOf, copyMissing, removeUnder, statEntry } from "../../../runtime/folders/entries.js";
import { FileUse } from "../../../runtime/folders/file-use.js";
import type { WorkTree } from "../../../runtime/git/work-tree.js";
import type { UserFolders } from "../../../runtime/process/box.js";
import { removeSecrets } from "../../../runtime/secrets/remove-secrets.js";
import { checkOutClone, removeClone } from "../../../steps/fresh-clones.js";
import { copyDownloadCaches, listInstalledPrograms } from "./download-caches.js";
import {
  type CommandsResult,
  hasSetUpSecrets,
  makeUserFolders,
  runCommands,
  type SetUpTools,
} from "./set-up-commands.js";

const MAX_LOGGED_FILES = 20;

/** What set-up made of a base. No program runs in these folders again; they are only copied. */
export interface BaseSetUp extends CommandsResult {
  tree: WorkTree;
  userFolders: UserFolders;
  outputs: string[];
}

/** What a set-up with listed hosts only starts from. */
export interface Start {
  /** Only the download caches of its HOME are taken. */
  onBase: BaseSetUp;
  /** The base after the first commands, which are not run again. All that they made is taken. */
  after?: BaseSetUp;
  /** Those commands are run again after all, on top of what they made. */
  repeatsAll?: boolean;
}

/** How the base's own files fare when they are set up as the work's are. */
export interface Repeat extends CommandsResult {
  programs: string[];
}

/**
 * Set-up on the commits that the work branched from. People have approved those, so they have the open network
 * and the set-up secrets.
 */
export class BaseSetUps {
  private readonly exclusive = pLimit(1);
  private readonly done = new Map<string, BaseSetUp>();
  private readonly repeats = new Map<string, Repeat>();

  constructor(
    private readonly tools: SetUpTools,
    private readonly origin: WorkTree,
  ) {}

  /** The base after the first `count` commands. */
  get(base: string, signal: AbortSignal, count = this.tools.commands.length): Promise<BaseSetUp> {
    return this.exclusive(async () => {
      const key = `${base} ${count}`;
      const setUp = this.done.get(key) ?? (await this.run(base, count, signal));
      this.done.set(key, setUp);
      return setUp;
    });
  }

  repeat(base: string, signal: AbortSignal, start: Start): Promise<Repeat> {
    return this.exclusive(async () => {
      const key = `${base} ${start.after?.passed.length ?? 0}`;
      let repeat = this.repeats.get(key);
      if (!repeat) {
        const again = await this.run(base, this.tools.commands.length, signal, start);
        repeat = { ...again, programs: await listInstalledPrograms(again.userFolders.home) };
        await removeClone(again.tree);
      }
      this.repeats.set(key, repeat);
      return repeat;
    });
  }

  /** A failure may have been a registry's, so `/retry` tries again. */
  forgetFailures(): Promise<void> {
    return this.forget(({ failure }) => failure !== undefined);
  }

  clear(): Promise<void> {
    return this.forget(() => true);
  }

  private async forget(isWanted: (setUp: BaseSetUp) => boolean): Promise<void> {
    this.repeats.clear();
    for (const [key, setUp] of [...this.done].filter(([, one]) => isWanted(one))) {
      this.done.delete(key);
      await removeClone(setUp.tree);
    }
  }

  private async run(base: string, count: number, signal: AbortSignal, repeatWith?: Start): Promise<BaseSetUp> {
    const { tree, storage } = await checkOutClone(this.origin, base);
    const userFolders = await makeStartFolders(storage, repeatWith);
    const use = await FileUse.watch(tree.folder);
    if (repeatWith?.after) await copyOutputs(repeatWith.after, tree.folder);
    const result = await runCommands(this.tools, {
      ...{ tree, use, userFolders, signal },
      commands: this.tools.commands.slice(repeatWith?.after?.passed.length, count),
      code: repeatWith ? "unapproved" : "approved",
      subject: repeatWith ? "the base, with listed hosts only" : "the base",
    });
    const outputs = use.listOutputs();
    const setUp = { ...result, tree, userFolders: { ...userFolders, formerFolder: tree.folder }, outputs };
    if (!repeatWith) await this.removeSetUpSecrets(setUp);
    return setUp;
  }

  /** All that set-up left is copied for code that nobody has approved, whether it passed or not. */
  private async removeSetUpSecrets({ tree, userFolders, outputs }: BaseSetUp): Promise<void> {
    const { variables, log } = this.tools;
    if (!variables || !hasSetUpSecrets(this.tools)) return;
    const { home, tmp } = userFolders;
    const changed = await removeSecrets({
      home,
      written: [tmp, ...outputs.map((path) => childOf(tree.folder, path))],
      forms: variables.setUpForms,
      onCredential: (credential) => variables.addSecret(credential),
    });
    for (const path of changed.slice(0, MAX_LOGGED_FILES))
      log(
        `Set-up: took a secret out of ${path.replace(home, "~").replace(tmp, "/tmp").replace(`${tree.folder}/`, "")}`,
      );
    if (changed.length > MAX_LOGGED_FILES) log(`Set-up: and out of ${changed.length - MAX_LOGGED_FILES} more files.`);
  }
}

/** A HOME and /tmp without the programs and settings of commands that run again, which may no longer install them. */
export async function makeStartFolders(storage: string, start?: Start): Promise<UserFolders> {
  if (!start) return makeUserFolders(storage);
  const { onBase, after } = start;
  if (after === onBase) return makeUserFolders(storage, after.userFolders);
  const made = await makeUserFolders(storage, { ...after?.userFolders, home: undefined });
  await copyDownloadCaches(onBase.userFolders.home, made.home);
  if (after) await copyMissing(after.userFolders.home, made.home, "");
  return made;
}

/** What the work itself has put at the `owned` paths stays. */
export async function copyOutputs({ tree, outputs }: BaseSetUp, to: string, owned: string[] = []): Promise<void> {
  for (const path of outputs) {
    if (!owned.some((own) => `${own}/`.startsWith(`${path}/`))) await removeUnder(to, path);
    if (statEntry(childOf(tree.folder, path))) await copyMissing(tree.folder, to, path);
  }
}
