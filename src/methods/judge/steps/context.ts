import type { Report } from "../../../engine/events.js";
import type { Outcome, VisitContext } from "../../../engine/performer.js";
import type { FileChange, Git } from "../../../runtime/git/git.js";
import { isManifest } from "../../../runtime/git/package-folders.js";
import type { WorkTree } from "../../../runtime/git/work-tree.js";
import type { FreshClones } from "../../../steps/fresh-clones.js";
import type { StepHost } from "../../../steps/host.js";
import { openWorkspace } from "../../../steps/in-workspace.js";
import { commitFiles } from "../../specs/commit-files.js";
import { readSpec, requireRunnable } from "../../specs/read-spec.js";
import type { SpecFiles } from "../../specs/spec-files.js";
import { type AuditContext, isSpecFile, reverseChanges } from "../audit.js";
import { type EvidenceFile, emptyEvidence, formatEvidence, readEvidence } from "../evidence-file.js";
import { renderEvidence } from "../evidence-report.js";
import { createFileKinds } from "../file-kinds.js";
import { evidencePath } from "../git-names.js";
import { computeSpecStatus, type SpecStatus } from "../spec-status.js";
import { TestCheckout } from "../test-checkout.js";
import { resolveTestCommand } from "../test-command.js";
import { TestRunner } from "../test-runner.js";
import type { JudgeScope } from "../work-plan.js";
import { findAttemptOn } from "./attempt.js";
import { getLatestOutput, type JudgeSettings, listOutputs } from "./outputs.js";

/** One visit of the judge: the spec and its evidence at the head of the work, and the means to test and to commit. */
export class JudgeContext {
  readonly git: Git;
  readonly scope: JudgeScope;
  readonly specStatus: SpecStatus;
  readonly rules: AuditContext;
  readonly testRunner: TestRunner;
  /** A copy to change, which `save` commits. */
  readonly evidence: EvidenceFile;

  constructor(
    readonly context: VisitContext,
    readonly host: StepHost,
    readonly settings: JudgeSettings,
    private readonly workspace: WorkTree,
    clones: FreshClones,
    readonly files: SpecFiles,
  ) {
    const { feature, folder, project, file } = settings;
    this.git = workspace.git;
    this.scope = { ...settings, runId: context.run.state.start.runId };
    const spec = requireRunnable(readSpec(files, { feature, folder, project, file }));
    this.specStatus = computeSpecStatus(spec, readEvidence(files, folder) ?? emptyEvidence(settings.base), files);
    this.evidence = structuredClone(this.specStatus.evidence);
    const command = resolveTestCommand(host.config.test, settings.runner, files, project);
    this.rules = {
      git: this.git,
      kinds: createFileKinds(command, settings),
      evidence: this.specStatus.evidence,
      folder,
    };

    const key = JSON.stringify([command, settings.timeout]);
    const known = testRunners.get(host);
    const { box, mounts } = host;
    const { signal } = context;
    this.testRunner =
      known?.key === key
        ? known.testRunner
        : new TestRunner(new TestCheckout({ clones, box, command, timeoutSeconds: settings.timeout, mounts, signal }));
    testRunners.set(host, { key, testRunner: this.testRunner });
  }

  get head(): string {
    return this.workspace.head as string;
  }

  /** The held-back version of each criterion's present test, where this run has one. */
  heldBack(): Map<string, string> {
    const all = listOutputs(this.context.run.state, "judge-red").flatMap(({ held_back }) => held_back);
    const current = all.filter(({ id, hash }) => this.evidence.criteria[id]?.test?.hash === hash);
    return new Map(current.map(({ id, source }) => [id, source]));
  }

  async commit(tree: string, message: string, trailers: readonly string[] = []): Promise<void> {
    const changed = (await this.git.diff(this.head, tree)).map(({ path }) => path);
    if (changed.length === 0) return;
    const { run, visit } = this.context;
    const text = `${message}\n\n${[...trailers, `Towpath-Judge: ${visit.path}`].join("\n")}\n`;
    await this.workspace.checkOut(await this.git.commit(tree, [this.head], text));
    run.record({ type: "worked", path: visit.path, work: { changed, commit: this.head } });
  }

  /** Commits the evidence file, with any other files. */
  async save(
    message: string,
    trailers: readonly string[] = [],
    others: [string, Buffer | undefined][] = [],
  ): Promise<void> {
    const tree = await this.git.write(this.head, [
      [evidencePath(this.settings.folder), formatEvidence(this.evidence)],
      ...others,
    ]);
    await this.commit(tree, message, trailers);
  }

  /** The evidence as it stands after this visit's commits. */
  async readCurrentStatus(): Promise<SpecStatus> {
    const files = await commitFiles(this.git, this.head);
    return computeSpecStatus(readSpec(files, this.specStatus.spec), this.evidence, files);
  }

  async report(): Promise<Report> {
    return { kind: "living", title: "Evidence", text: renderEvidence(await this.readCurrentStatus()) };
  }

  /** A pull request's comment is edited as the work goes on. A terminal gets the report once, at the end. */
  async interimReport(): Promise<Report | undefined> {
    return this.host.ownBranch ? undefined : this.report();
  }
}

/** One for as long as a job works, so that a baseline is paid for once. */
const testRunners = new WeakMap<StepHost, { key: string; testRunner: TestRunner }>();

export async function withJudgeContext(
  context: VisitContext,
  host: StepHost,
  work: (judge: JudgeContext) => Promise<Outcome>,
  settings: JudgeSettings = getLatestOutput(context.run.state, "judge-spec"),
): Promise<Outcome> {
  const clones = (await host.freshClones()) as FreshClones;
  const workspace = (await openWorkspace(host, context.isolation)) as WorkTree;
  // While a step is open in the folder, people's pushes are not taken in under it.
  const edit = await workspace.begin();
  try {
    const files = await commitFiles(workspace.git, await restoreRuleFiles(workspace, context, settings));
    return await work(new JudgeContext(context, host, settings, workspace, clones, files));
  } finally {
    await edit.end("", []);
  }
}

/**
 * While an agent's work is being judged, the rules that it is judged by are read as they were before that work: the
 * spec, the evidence file, steering and the package scripts. The audit then undoes any change to them.
 */
async function restoreRuleFiles(
  { git, head }: WorkTree,
  { run, visit }: VisitContext,
  { folder }: JudgeSettings,
): Promise<string> {
  if (!["judge-red", "judge-green"].includes(visit.stepType)) return head as string;
  const { changes } = await findAttemptOn(
    git,
    head as string,
    run.state,
    getLatestOutput(run.state, "judge-next").mark,
  );
  const isRule = ({ path }: FileChange): boolean => isSpecFile(path, folder) || isManifest(path);
  return git.patch(head as string, reverseChanges(changes.filter(isRule)));
}
