import { dirname } from "node:path";
import { CONFIG_PATH } from "../../../config/config.js";
import { ProblemError } from "../../../problem.js";
import { childOf, copyMissing, removeEntry, removeUnder, statEntry } from "../../../runtime/folders/entries.js";
import { FileUse } from "../../../runtime/folders/file-use.js";
import type { FileChange } from "../../../runtime/git/git.js";
import type { UserFolders } from "../../../runtime/process/box.js";
import type { SetUpTarget } from "../../../steps/fresh-clones.js";
import type { SetUpFailure, SetUpResult } from "../../../steps/set-up.js";
import type { BaseSetUp, BaseSetUps } from "./base-set-ups.js";
import {
  type CommandsResult,
  hasSetUpSecrets,
  makeUserFolders,
  runCommands,
  type SetUpTools,
} from "./set-up-commands.js";

const PRIVATE_PACKAGES =
  "Only the base branch is set up with secrets. If the work needs a new private package, a person must add it there " +
  "first, and then merge the base branch into this one.";

export interface WorkSetUp extends SetUpResult {
  userFolders: UserFolders;
}

interface Attempt extends CommandsResult {
  use: FileUse;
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

/** Sets up the work's files, which no person has approved: with listed hosts only, from a copy of the base's HOME. */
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
    const base = await this.findBase(tree.head as string);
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
    if (changes.length === 0) return this.reuse(job, onBase);

    const attempt = await this.attempt(job, { ...onBase.userFolders, tmp: undefined });
    const { failure, result } = attempt;
    const unaffected = onBase.passed.filter((dependsOn) => !dependsOn(changes)).length;
    const reuseUnaffected = async (): Promise<WorkSetUp> =>
      this.reuse(job, await this.bases.get(base, signal, unaffected), attempt);
    // `curl … | sh` passes even when nothing was downloaded.
    if (!failure) return unaffected > (attempt.lastBlocked ?? unaffected) ? reuseUnaffected() : result;
    throwIfFailed(onBase);
    const failedAt = attempt.passed.length;
    if (failedAt < (await this.bases.countRepeatable(base, signal))) return result;
    // The command always downloads, or cannot run twice. Its failure says nothing about the work.
    if (unaffected > failedAt) return reuseUnaffected();
    if (hasSetUpSecrets(this.tools)) return this.updateBaseResult(job, onBase, attempt);
    return { ...result, failure: explainUnrepeatable(failure) };
  }

  /**
   * No listed host helps a command that always asks a private registry, as `pip install` does. But where the base's
   * packages are installed already, it asks only for what the work has added.
   */
  private async updateBaseResult(job: Job, onBase: BaseSetUp, earlier: Attempt): Promise<WorkSetUp> {
    await undoAttempt(job, earlier);
    this.tools.log("Set-up: trying again, on top of what the commands made of the base.");
    const { result } = await this.attempt(job, onBase.userFolders, { ...onBase, passed: [] });
    return { ...result, dependsOn: (changes) => dependsOnEither(result, onBase, changes) };
  }

  /** Takes what some commands made of the base, which read nothing that the work changed. Then runs the rest. */
  private async reuse(job: Job, onBase: BaseSetUp, earlier?: Attempt): Promise<WorkSetUp> {
    throwIfFailed(onBase);
    if (earlier) {
      await undoAttempt(job, earlier);
      this.tools.log(`Set-up: taking what ${onBase.passed.length} of the commands made of the base.`);
    }
    const { result } = await this.attempt(job, onBase.userFolders, onBase);
    return { ...result, dependsOn: (changes) => dependsOnEither(result, onBase, changes) };
  }

  private async attempt(job: Job, from?: Partial<UserFolders>, after?: BaseSetUp): Promise<Attempt> {
    const { target, untracked, signal } = job;
    const { tree, storage } = target;
    const userFolders = await makeUserFolders(storage, from);
    const use = await FileUse.watch(tree.folder, untracked);
    if (after) await copyOutputs(after, job);
    const commands = this.tools.commands.slice(after?.passed.length);
    const request = { tree, use, userFolders, commands, signal, subject: "the work" };
    const ran = await runCommands(this.tools, { ...request, code: "unapproved" });
    const failure = ran.failure && blameWork(ran.failure, hasSetUpSecrets(this.tools));
    return { ...ran, use, result: { userFolders, failure, dependsOn: ran.passed.at(-1) ?? use.findDependence() } };
  }
}

async function undoAttempt({ target: { tree, files } }: Job, { use, result }: Attempt): Promise<void> {
  for (const path of use.listOutputs()) await removeUnder(tree.folder, path);
  await removeEntry(dirname(result.userFolders.home));
  await tree.overlay(tree.head as string, files);
}

function dependsOnEither(onWork: WorkSetUp, onBase: BaseSetUp, changes: readonly FileChange[]): boolean {
  return [onWork.dependsOn, onBase.passed.at(-1)].some((dependsOn) => dependsOn?.(changes));
}

async function copyOutputs({ tree, outputs }: BaseSetUp, { target, changes, untracked }: Job): Promise<void> {
  const [from, to] = [tree.folder, target.tree.folder];
  const owned = [...changes.map(({ path }) => path), ...untracked].map((path) => `${path}/`);
  for (const path of outputs) {
    // What the work itself has put at that path stays.
    if (!owned.some((own) => own.startsWith(`${path}/`))) await removeUnder(to, path);
    if (statEntry(childOf(from, path))) await copyMissing(from, to, path);
  }
}

function throwIfFailed({ failure }: Pick<CommandsResult, "failure">): void {
  if (!failure) return;
  const { problem } = failure;
  throw new ProblemError({ ...problem, message: `${problem.message} That is on the base branch, without this work.` });
}

function blameWork(failure: SetUpFailure, lacksSecrets: boolean): SetUpFailure {
  const { problem, ran } = failure;
  const next =
    ran.blockedHosts.length > 0
      ? `If the work needs a new package, ${describeHostsToList(failure)} Otherwise fix what broke it on the branch.`
      : "Fix what broke it on the branch.";
  const message = `${problem.message} It fails on this work's files, and not on the base branch's.`;
  const texts = lacksSecrets ? { message: `${message} ${PRIVATE_PACKAGES}`, next } : { message, next };
  return { ...failure, problem: { ...problem, code: "setup.broken-by-work", ...texts } };
}

function explainUnrepeatable(failure: SetUpFailure): SetUpFailure {
  const message =
    `${failure.problem.message} It fails whenever it runs a second time with listed hosts only, and what it made of ` +
    "the base branch cannot be used, because the work changed files that it reads.";
  const next = `If it downloads something, ${describeHostsToList(failure)} Otherwise make it safe to run twice.`;
  return { ...failure, needsPerson: true, problem: { ...failure.problem, code: "setup.needs-hosts", message, next } };
}

function describeHostsToList({ ran }: SetUpFailure): string {
  const hosts = ran.blockedHosts.map((host) => `\`${host}\``).join(", ") || "its host";
  return `list ${hosts} under \`network.hosts\` in ${CONFIG_PATH}, on the default branch.`;
}
