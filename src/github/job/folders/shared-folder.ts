import { mkdtempSync } from "node:fs";
import { dirname, join } from "node:path";
import pLimit from "p-limit";
import { copyMissing, removeEntry, removeUnder, stampOf, statTree } from "../../../runtime/folders/entries.js";
import type { WorkTree } from "../../../runtime/git/work-tree.js";
import type { UserFolders } from "../../../runtime/process/box.js";
import type { FreshClones } from "../../../steps/fresh-clones.js";
import type { FolderUser } from "../../../steps/host.js";
import type { SetUpResult } from "../../../steps/set-up.js";
import type { ProjectSetUp, WorkSetUp } from "./project-set-up.js";
import { makeUserFolders } from "./set-up-commands.js";
import { hashContents, listDiffering, listUncommittedFiles, type UncommittedFiles } from "./uncommitted-files.js";

interface Prepared extends WorkSetUp {
  commit: string;
  base?: string;
  /** What set-up made, as it made it. */
  made: UncommittedFiles;
  /** The stamps of what set-up left in HOME and /tmp. */
  userStamps?: Set<string>;
  /** What set-up made is no longer all there, as when an agent has changed some of it. */
  isDamaged?: boolean;
  /** There are set-up commands, but no step has needed them yet. */
  isSkipped?: boolean;
}

/** The time from an agent's step to the next script or check. */
interface AgentTurn {
  userFolders: UserFolders;
  /** How often fresh clones had been used when it began. */
  cloneUses: number;
  before: UncommittedFiles;
  /** What scripts had made, and the folder that holds copies of it. */
  saved: string[];
  copies: string;
  /** A script ran beside an agent, so nobody can tell whose a change is. */
  isMixed?: boolean;
}

/**
 * The folder that a job's steps share. Scripts hand each other ignored files, HOME and /tmp, and agents see those too.
 * But a script may be a test, so of an agent's work it sees only what was committed. So does an agent that follows a
 * check, or it could not reproduce a failure.
 */
export class SharedFolder {
  private readonly exclusive = pLimit(1);
  private readonly active = { agent: 0, script: 0 };
  private readonly storage: string;
  private prepared?: Prepared;
  private turn?: AgentTurn;
  private hasRunScript = false;
  private onUnused?: () => void;

  constructor(
    private readonly tree: WorkTree,
    private readonly setUp: ProjectSetUp,
    private readonly clones: Pick<FreshClones, "uses">,
    scratch: string,
  ) {
    this.storage = mkdtempSync(join(scratch, "shared-"));
  }

  async use<T>(user: FolderUser, signal: AbortSignal, work: (setUp: SetUpResult) => Promise<T>): Promise<T> {
    const result = await this.exclusive(() => this.enter(user, signal));
    try {
      return await work(result);
    } finally {
      this.active[user.kind] -= 1;
      if (this.isUnused) this.onUnused?.();
    }
  }

  forgetFailure(): void {
    if (this.prepared?.failure) this.prepared.isDamaged = true;
  }

  /** Takes away what agents and set-up have left outside the commit. Returns what stays, which is the scripts' own. */
  async clear(): Promise<UncommittedFiles> {
    await this.undoAgents();
    const files = await listUncommittedFiles(this.tree);
    if (!this.prepared) return files;
    this.prepared.isDamaged = true;
    for (const [path, state] of this.prepared.made) {
      if (files.get(path) !== state) continue;
      await removeUnder(this.tree.folder, path);
      files.delete(path);
    }
    return files;
  }

  close(): Promise<void> {
    return removeEntry(this.storage);
  }

  private get isUnused(): boolean {
    return this.active.agent + this.active.script === 0;
  }

  private async enter({ kind: user, skipsSetUp }: FolderUser, signal: AbortSignal): Promise<SetUpResult> {
    const lacksSetUp = this.prepared?.isSkipped && !skipsSetUp;
    // Nothing is copied or removed under a running program, which could swap a file for a link meanwhile.
    if (lacksSetUp && !this.isUnused) {
      await new Promise<void>((resolve) => {
        this.onUnused = resolve;
      });
    }
    const { isUnused } = this;
    const isIdle = isUnused && !this.tree.busy;
    const continuesTurn = user === "agent" && this.turn?.cloneUses === this.clones.uses;
    if (isIdle && !continuesTurn) await this.undoAgents();
    if (!this.prepared) this.prepared = await this.prepare(signal, skipsSetUp);
    else if (lacksSetUp || (isIdle && (await this.isOutdated(this.prepared, continuesTurn))))
      this.prepared = await this.prepare(signal);
    const { prepared } = this;
    if (user === "script") {
      this.hasRunScript = true;
      if (this.turn) this.turn.isMixed = true;
    } else if (isUnused) this.turn ??= await this.beginAgents(prepared);
    this.active[user] += 1;
    if (user === "script") return prepared;
    const failure = prepared.failure ?? this.setUp.findFailure(this.tree.head as string);
    return {
      userFolders: (this.turn ?? prepared).userFolders,
      failure,
      dependsOn: prepared.dependsOn,
      rewritten: prepared.rewritten,
    };
  }

  /** Within their turn, agents keep the folder up to date with their own changes. Nothing rests on whether they do. */
  private async isOutdated(prepared: Prepared, continuesTurn: boolean): Promise<boolean> {
    const head = this.tree.head as string;
    if (!prepared.dependsOn) return false;
    if (prepared.isDamaged) return true;
    if (head === prepared.commit) return false;
    if (prepared.failure || (await this.setUp.findBase(head)) !== prepared.base) return true;
    return !continuesTurn && prepared.dependsOn(await this.tree.git.diff(prepared.commit, head));
  }

  private async prepare(signal: AbortSignal, skipsSetUp = false): Promise<Prepared> {
    const { tree, setUp, storage, prepared: earlier } = this;
    const commit = tree.head as string;
    const target = { tree, files: commit, storage, skipsSetUp };
    const base = await setUp.findBase(commit);
    if (base === undefined || skipsSetUp)
      return { ...(await setUp.run(target, signal)), commit, made: new Map(), isSkipped: base !== undefined };

    const kept = await this.clear();
    let result: WorkSetUp | undefined;
    let written = new Map<string, string>();
    await tree.prepareWith(async () => {
      result = await setUp.run(target, signal);
      const tracked = await tree.git.files(commit);
      written = hashContents(tree.folder, result.outputs?.filter((path) => tracked.has(path)) ?? []);
    });
    const done = result as WorkSetUp;
    const rewritten = listDiffering(written, hashContents(tree.folder, [...written.keys()]));
    const userStamps = new Set([...(await statTree(dirname(done.userFolders.home))).values()].map(stampOf));
    if (earlier) await this.moveScriptsFiles(earlier, done.userFolders);
    const now = await listUncommittedFiles(tree);
    const made = new Map([...now].filter(([path, state]) => kept.get(path) !== state));
    return { ...done, commit, base, made, rewritten, userStamps };
  }

  /** What the earlier set-up installed stays behind, since the new one may no longer install it. */
  private async moveScriptsFiles({ userFolders, userStamps }: Prepared, to: UserFolders): Promise<void> {
    const [source, target] = [dirname(userFolders.home), dirname(to.home)];
    if (this.hasRunScript) {
      const entries = await statTree(source);
      const parents = new Set([...entries.keys()].map((path) => dirname(path)));
      for (const [path, stats] of entries)
        if (path && !parents.has(path) && !userStamps?.has(stampOf(stats))) await copyMissing(source, target, path);
    }
    await removeEntry(source);
  }

  private async beginAgents({ userFolders, made }: Prepared): Promise<AgentTurn> {
    const before = await listUncommittedFiles(this.tree);
    const saved = listDiffering(before, made);
    const copies = mkdtempSync(join(this.storage, "saved-"));
    for (const path of saved) await copyMissing(this.tree.folder, copies, path);
    const cloneUses = this.clones.uses;
    return { userFolders: await makeUserFolders(this.storage, userFolders), cloneUses, before, saved, copies };
  }

  /** Puts back what scripts had made. What set-up had made is not copied beforehand, since most agents leave it alone. */
  private async undoAgents(): Promise<void> {
    const { turn, tree, prepared } = this;
    if (!turn || !prepared) return;
    if (!turn.isMixed) {
      const { folder } = tree;
      const now = await listUncommittedFiles(tree);
      for (const path of listDiffering(now, turn.before)) await removeUnder(folder, path);
      for (const path of listDiffering(turn.before, now)) {
        if (turn.saved.includes(path)) await copyMissing(turn.copies, folder, path);
        else prepared.isDamaged = true;
      }
    }
    this.turn = undefined;
    for (const path of [turn.copies, dirname(turn.userFolders.home)]) await removeEntry(path);
  }
}
