import type { Report } from "../../../engine/events.js";
import type { Outcome, VisitContext } from "../../../engine/performer.js";
import type { FileChange, Git } from "../../../runtime/git/git.js";
import type { WorkTree } from "../../../runtime/git/work-tree.js";
import type { StepHost } from "../../../steps/host.js";
import { workspaceOf } from "../../../steps/in-workspace.js";
import { hideJournalIfRequired } from "../../../steps/run-rules.js";
import { commitFiles } from "../../specs/commit-files.js";
import { readSpec, runnable } from "../../specs/read-spec.js";
import type { SpecFiles } from "../../specs/spec-files.js";
import type { Scope } from "../agenda.js";
import { type AuditContext, isSpecFile, reversed } from "../audit.js";
import { type EvidenceFile, emptyEvidence, evidenceText, readEvidence } from "../evidence-file.js";
import { evidencePath } from "../evidence-path.js";
import { evidenceMarkdown } from "../evidence-report.js";
import { Examiner } from "../examiner.js";
import { fileKinds, isManifest } from "../file-kinds.js";
import { type Standing, standingOf } from "../standing.js";
import { TestBed } from "../test-bed.js";
import { testCommandOf } from "../test-command.js";
import { attemptOn } from "./attempt.js";
import { latestOutput, outputsOf, type Settings } from "./outputs.js";

/** One visit of the judge: the spec and its evidence at the head of the work, and the means to test and to commit. */
export class JudgeContext {
  readonly git: Git;
  readonly scope: Scope;
  readonly standing: Standing;
  readonly rules: AuditContext;
  readonly examiner: Examiner;
  /** A copy to change, which `save` commits. */
  readonly evidence: EvidenceFile;

  constructor(
    readonly context: VisitContext,
    readonly host: StepHost,
    readonly settings: Settings,
    private readonly workspace: WorkTree,
    origin: WorkTree,
    readonly files: SpecFiles,
  ) {
    const { feature, folder, project, file } = settings;
    this.git = workspace.git;
    this.scope = { ...settings, runId: context.run.state.start.runId };
    const spec = runnable(readSpec(files, { feature, folder, project, file }));
    this.standing = standingOf(spec, readEvidence(files, folder) ?? emptyEvidence(settings.base), files);
    this.evidence = structuredClone(this.standing.evidence);
    const command = testCommandOf(host.config.test, settings.runner, files, project);
    this.rules = { git: this.git, kinds: fileKinds(command, settings), evidence: this.standing.evidence, folder };

    const key = JSON.stringify([command, settings.timeout]);
    const known = examiners.get(host);
    const { box, mounts } = host;
    const { signal } = context;
    const setUp = (tree: WorkTree): Promise<void> => host.setUp(tree, signal);
    this.examiner =
      known?.key === key
        ? known.examiner
        : new Examiner(new TestBed({ origin, box, command, timeoutSeconds: settings.timeout, mounts, setUp, signal }));
    examiners.set(host, { key, examiner: this.examiner });
  }

  get head(): string {
    return this.workspace.head as string;
  }

  /** The held-back version of each criterion's present test, where this run has one. */
  heldBack(): Map<string, string> {
    const all = outputsOf(this.context.run.state, "judge-red").flatMap(({ held_back }) => held_back);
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
      [evidencePath(this.settings.folder), evidenceText(this.evidence)],
      ...others,
    ]);
    await this.commit(tree, message, trailers);
  }

  /** The evidence as it stands after this visit's commits. */
  async standingNow(): Promise<Standing> {
    const files = await commitFiles(this.git, this.head);
    return standingOf(readSpec(files, this.standing.spec), this.evidence, files);
  }

  async report(): Promise<Report> {
    return { kind: "living", title: "Evidence", text: evidenceMarkdown(await this.standingNow()) };
  }

  /** A pull request's comment is edited as the work goes on. A terminal gets the report once, at the end. */
  async interimReport(): Promise<Report | undefined> {
    return this.host.ownBranch ? undefined : this.report();
  }
}

/** One for as long as a job works, so that set-up and a baseline are paid for once. */
const examiners = new WeakMap<StepHost, { key: string; examiner: Examiner }>();

export async function withJudgeContext(
  context: VisitContext,
  host: StepHost,
  work: (judge: JudgeContext) => Promise<Outcome>,
  settings: Settings = latestOutput(context.run.state, "judge-spec"),
): Promise<Outcome> {
  const origin = (await host.workspace()) as WorkTree;
  const workspace = (await workspaceOf(host, context.isolation)) as WorkTree;
  hideJournalIfRequired(origin, context.run.state, host);
  // While a step is open in the folder, people's pushes are not taken in under it.
  const edit = await workspace.begin();
  try {
    const files = await commitFiles(workspace.git, await untampered(workspace, context, settings));
    return await work(new JudgeContext(context, host, settings, workspace, origin, files));
  } finally {
    await edit.end("", []);
  }
}

/**
 * While an agent's work is being judged, the rules that it is judged by are read as they were before that work: the
 * spec, the evidence file, steering and the package scripts. The audit then undoes any change to them.
 */
async function untampered(
  { git, head }: WorkTree,
  { run, visit }: VisitContext,
  { folder }: Settings,
): Promise<string> {
  if (!["judge-red", "judge-green"].includes(visit.stepType)) return head as string;
  const { changes } = await attemptOn(git, head as string, run.state, latestOutput(run.state, "judge-next").mark);
  const isRule = ({ path }: FileChange): boolean => isSpecFile(path, folder) || isManifest(path);
  return git.patch(head as string, reversed(changes.filter(isRule)));
}
