import { lutimesSync } from "node:fs";
import { dirname } from "node:path";
import { childOf, removeEntry, removeUnder, statEntry } from "../../../runtime/folders/entries.js";
import { locate, statWithoutLinks } from "../../../runtime/folders/file-names.js";
import { FileUse } from "../../../runtime/folders/file-use.js";
import { findDroppedContent } from "../../../runtime/git/dropped.js";
import type { FileChange } from "../../../runtime/git/git.js";
import type { UserFolders } from "../../../runtime/process/box.js";
import type { SetUpTarget } from "../../../steps/fresh-clones.js";
import type { SetUpFailure, SetUpResult } from "../../../steps/set-up.js";
import { type BaseSetUp, type BaseSetUps, copyOutputs, makeStartFolders, type Start } from "./base-set-ups.js";
import { listInstalledPrograms } from "./download-caches.js";
import {
  type CommandsResult,
  hasSetUpSecrets,
  makeUserFolders,
  runCommands,
  type SetUpTools,
} from "./set-up-commands.js";
import { blameWork, explainRemoval, explainUnrepeatable, throwIfFailed } from "./set-up-problems.js";

/** An editable install reads these, but they name no package. */
const NAMES_NO_PACKAGE = /(\.(md|rst)|(?<!(^|\/)setup)\.py)$/i;

export interface WorkSetUp extends SetUpResult {
  userFolders: UserFolders;
  /** The checkout's files that set-up wrote, and the outermost entries that it added. */
  outputs?: string[];
}

interface Attempt extends CommandsResult {
  start?: Start;
  result: WorkSetUp;
}

/** One folder's set-up, with how its files differ from the base's. */
interface Job {
  target: SetUpTarget;
  base: string;
  changes: FileChange[];
  /** What was in the folder before, beside the commit's files. */
  untracked: string[];
  signal: AbortSignal;
}

/** Sets up the work's files, which no person has approved: with listed hosts only, and the base's download caches. */
export class ProjectSetUp {
  private readonly failures = new Map<string, SetUpFailure | undefined>();

  constructor(
    private readonly tools: SetUpTools,
    private readonly bases: BaseSetUps,
    private readonly findApprovedBase: (commit: string) => Promise<string>,
  ) {}

  /** Undefined when there is nothing to set up. */
  async findBase(commit: string): Promise<string | undefined> {
    return this.tools.commands.length > 0 ? this.findApprovedBase(commit) : undefined;
  }

  /** How the last set-up of this commit failed, in whichever folder. */
  findFailure(commit: string): SetUpFailure | undefined {
    return this.failures.get(commit);
  }

  /** A failure of the work's making is in the result. One that the base has too is thrown, as a ProblemError. */
  async run(target: SetUpTarget, signal: AbortSignal): Promise<WorkSetUp> {
    const { tree, files, storage } = target;
    await this.tools.box.prepare();
    const base = target.skipsSetUp ? undefined : await this.findBase(tree.head as string);
    if (base === undefined) return { userFolders: await makeUserFolders(storage) };
    const [changes, untracked] = await Promise.all([tree.git.diff(base, files), tree.untracked()]);
    const job = { target, base, changes, untracked, signal };
    const result = await (this.tools.box.sandboxed ? this.runInSandbox(job) : this.runDirectly(job));
    this.failures.set(files, result.failure);
    return result;
  }

  /** With no sandbox there is no network to withhold, so the base is set up only to tell whose fault a failure is. */
  private async runDirectly(job: Job): Promise<WorkSetUp> {
    const { failure, result } = await this.attempt(job);
    if (failure) throwIfFailed(job.changes.length === 0 ? { failure } : await this.bases.get(job.base, job.signal));
    return result;
  }

  private async runInSandbox(job: Job): Promise<WorkSetUp> {
    const { base, changes, signal } = job;
    const onBase = await this.bases.get(base, signal);
    if (changes.length === 0 || this.onlyDocumentsDiffer(job, onBase))
      return (await this.reuse(job, { onBase, after: onBase })).result;

    let attempt = await this.attempt(job, { onBase });
    if (attempt.failure) throwIfFailed(onBase);
    const unaffected = onBase.passed.filter((dependsOn) => !dependsOn(changes)).length;
    // `curl … | sh` passes even when nothing was downloaded.
    const needsBaseResult =
      attempt.failure && attempt.passed.length < unaffected
        ? await this.failsOnBaseToo(job, attempt)
        : attempt.blocked.some(({ index }) => index < unaffected);
    if (needsBaseResult)
      attempt = await this.reuse(job, { onBase, after: await this.bases.get(base, signal, unaffected) }, attempt);

    const { failure, result } = attempt;
    if (!failure) return { ...result, failure: await this.findMissedDownload(job, attempt) };
    throwIfFailed(onBase);
    if (!(await this.failsOnBaseToo(job, attempt))) return result;
    if (!hasSetUpSecrets(this.tools)) return { ...result, failure: explainUnrepeatable(failure, attempt) };
    const shortened = await findShortenedInput(job, onBase);
    if (shortened) return { ...result, failure: explainRemoval(failure, shortened) };
    // No listed host helps a command that always asks a private registry, as `pip install` does. But where the
    // base's packages are installed already, it asks only for what the work has added.
    return (await this.reuse(job, { onBase, after: onBase, repeatsAll: true }, attempt)).result;
  }

  /** As when the build begins: the work is a spec and a plan, which set-up has not looked at. */
  private onlyDocumentsDiffer({ changes }: Job, { failure, passed }: BaseSetUp): boolean {
    const feature = `${this.tools.env().SPECIFY_FEATURE_DIRECTORY}/`;
    const areDocuments = changes.every(({ path }) => path.startsWith(feature) && path.endsWith(".md"));
    return areDocuments && !failure && !passed.at(-1)?.(changes);
  }

  /** Then the command always downloads, or cannot run twice, and its failure says nothing about the work. */
  private async failsOnBaseToo({ base, signal }: Job, { start, passed, failure }: Attempt): Promise<boolean> {
    const again = await this.bases.repeat(base, signal, start as Start);
    if (!again.failure || passed.length < again.passed.length) return false;
    return again.failure.ran.blockedHosts.length === 0 || failure?.ran.blockedHosts.length !== 0;
  }

  /** A blocked host is often only telemetry. It matters if a program is missing for that reason, on the base too. */
  private async findMissedDownload({ base, signal }: Job, attempt: Attempt): Promise<SetUpFailure | undefined> {
    const { start, blocked, result } = attempt;
    if (!start || !blocked[0]) return undefined;
    const installed = await listInstalledPrograms(start.onBase.userFolders.home);
    const missing = installed.filter((path) => !statEntry(childOf(result.userFolders.home, path)));
    if (missing.length === 0) return undefined;
    const { programs } = await this.bases.repeat(base, signal, start);
    const missed = missing.find((path) => !programs.includes(path));
    if (missed === undefined) return undefined;
    const { script, ran } = blocked[0];
    const message = `The set-up command \`${script}\` was refused a host, and \`~/${missed}\` was not installed.`;
    return explainUnrepeatable({ ran, problem: { code: "setup.failed", message, next: "" } }, attempt);
  }

  /** Takes what some commands made of the base, which read nothing that the work changed. Then runs the rest. */
  private async reuse(job: Job, start: Start & { after: BaseSetUp }, earlier?: Attempt): Promise<Attempt> {
    const { after } = start;
    throwIfFailed(after);
    const { tree, files } = job.target;
    if (earlier) {
      for (const path of earlier.result.outputs ?? []) await removeUnder(tree.folder, path);
      await removeEntry(dirname(earlier.result.userFolders.home));
      await tree.overlay(tree.head as string, files);
      this.tools.log(`Set-up: taking what ${after.passed.length} of the commands made of the base.`);
    }
    const attempt = await this.attempt(job, start);
    const dependsOn = (changes: readonly FileChange[]): boolean =>
      [attempt.result.dependsOn, after.passed.at(-1)].some((one) => one?.(changes));
    return { ...attempt, result: { ...attempt.result, dependsOn } };
  }

  private async attempt({ target, changes, untracked, signal }: Job, start?: Start): Promise<Attempt> {
    const { tree, storage } = target;
    const userFolders = await makeStartFolders(storage, start);
    if (start?.after) markAsNew(tree.folder, changes);
    const use = await FileUse.watch(tree.folder, untracked);
    if (start?.after) await copyOutputs(start.after, tree.folder, [...changes.map(({ path }) => path), ...untracked]);
    const commands = this.tools.commands.slice(start?.repeatsAll ? 0 : start?.after?.passed.length);
    const request = { tree, use, userFolders, commands, signal, subject: "the work" };
    const ran = await runCommands(this.tools, { ...request, code: "unapproved" });
    const failure = ran.failure && blameWork(ran.failure, hasSetUpSecrets(this.tools));
    const dependsOn = ran.passed.at(-1) ?? use.findDependence();
    return { ...ran, start, result: { userFolders, failure, dependsOn, outputs: use.listOutputs() } };
  }
}

/**
 * The base may have been built after the work was checked out. Make, Cargo and the like go by the times of files, and
 * would take that build for the work's.
 */
function markAsNew(folder: string, changes: readonly FileChange[]): void {
  const now = new Date();
  for (const { path } of changes) if (statWithoutLinks(folder, path)) lutimesSync(locate(folder, path), 0, now);
}

/** A file that set-up read on the base, and from which the work has taken a line. */
async function findShortenedInput({ target, base, changes }: Job, onBase: BaseSetUp): Promise<string | undefined> {
  const shortened = await findDroppedContent(target.tree.git, base, [target.files]);
  const inputs = changes.filter((change) => onBase.passed.at(-1)?.([change])).map(({ path }) => path);
  return inputs.find((path) => shortened.includes(path) && !NAMES_NO_PACKAGE.test(path));
}
