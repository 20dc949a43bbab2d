import pLimit from "p-limit";
import { childOf } from "../../../runtime/folders/entries.js";
import { FileUse } from "../../../runtime/folders/file-use.js";
import type { WorkTree } from "../../../runtime/git/work-tree.js";
import type { UserFolders } from "../../../runtime/process/box.js";
import { removeSecrets } from "../../../runtime/secrets/remove-secrets.js";
import { checkOutClone, removeClone } from "../../../steps/fresh-clones.js";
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

/**
 * Set-up on the commits that the work branched from. People have approved those, so they have the open network
 * and the set-up secrets.
 */
export class BaseSetUps {
  private readonly exclusive = pLimit(1);
  private readonly done = new Map<string, BaseSetUp>();
  private readonly repeatable = new Map<string, number>();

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

  /** How many commands pass on the base's own files when they are run again as the work's are. */
  async countRepeatable(base: string, signal: AbortSignal): Promise<number> {
    const { userFolders } = await this.get(base, signal);
    return this.exclusive(async () => {
      let count = this.repeatable.get(base);
      if (count === undefined) {
        const again = await this.run(base, this.tools.commands.length, signal, userFolders);
        await removeClone(again.tree);
        count = again.passed.length;
      }
      this.repeatable.set(base, count);
      return count;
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
    this.repeatable.clear();
    for (const [key, setUp] of [...this.done].filter(([, one]) => isWanted(one))) {
      this.done.delete(key);
      await removeClone(setUp.tree);
    }
  }

  private async run(base: string, count: number, signal: AbortSignal, repeatWith?: UserFolders): Promise<BaseSetUp> {
    const { tree, storage } = await checkOutClone(this.origin, base);
    const userFolders = await makeUserFolders(storage, { ...repeatWith, tmp: undefined });
    const use = await FileUse.watch(tree.folder);
    const result = await runCommands(this.tools, {
      ...{ tree, use, userFolders, signal },
      commands: this.tools.commands.slice(0, count),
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
