import pLimit from "p-limit";
import { CONFIG_PATH, type Config } from "../../config/config.js";
import { otherPackages } from "../../config/packages.js";
import { fullLabel } from "../../engine/step-keys.js";
import { STEP_TYPES } from "../../methods/step-registry.js";
import type { Checkout, ContentRules, Snapshot } from "../../runtime/git/repository.js";
import type { WorkTree } from "../../runtime/git/work-tree.js";
import type { StepHost } from "../../steps/host.js";
import { decodeMapping, isMapping } from "../../workflow/value.js";
import { DiscussionReader } from "../discussion/reader.js";
import { mask, type Services } from "../services.js";
import { differenceOf, findShownVersion } from "../thread/announcements.js";
import { issueNamedIn } from "../thread/branch-names.js";
import type { CurrentRun } from "../thread/current-run.js";
import { hiddenRefName, parseHiddenRef } from "../thread/hidden-refs.js";
import type { ThreadReader } from "../thread/reader.js";
import type { ThreadStore } from "../thread/store.js";
import { addLabel } from "./add-label.js";
import { CarriedFiles } from "./carried-files.js";
import { readCiResult } from "./ci-as-checks.js";
import { JobFolders } from "./folders/job-folders.js";
import { readRunDiscussion } from "./run-discussion.js";
import type { StepRefs } from "./save.js";
import { StoredSessions } from "./sessions.js";

/** Whatever decides how Towpath and the project's CI run. */
export const PROTECTED_PATHS: readonly string[] = [
  ".github/workflows/**",
  ".github/towpath/**",
  CONFIG_PATH,
  ".specify/workflows/**",
];

/** What a job sets up to run one run's steps. Each part is made when a step first needs it. */
export class JobResources {
  readonly carried: CarriedFiles;
  private finishedStep = false;
  private readonly sessions: StoredSessions;
  private folders?: JobFolders;
  private opened?: Promise<Checkout>;
  private tools?: ReturnType<Services["tools"]> & { config: string };

  constructor(
    private readonly services: Services,
    private readonly store: ThreadStore,
    private readonly reader: ThreadReader,
    readonly current: CurrentRun,
    private readonly onProgress: (line: string) => void,
  ) {
    this.carried = new CarriedFiles(store.files, current.run.state);
    this.sessions = new StoredSessions(services, store.thread.refs[this.sessionsRef]);
  }

  /** The thread's. */
  get number(): number {
    return this.store.number;
  }

  /** Whether a step has run to its end in this job. */
  get hasFinishedStep(): boolean {
    return this.finishedStep;
  }

  markStepFinished(): void {
    this.finishedStep = true;
  }

  async host(config: Config): Promise<StepHost> {
    const { services, store, reader, current } = this;
    const { repository } = services;
    // `/retry` may have brought a new configuration, with other hosts, agents or set-up.
    if (this.tools?.config !== JSON.stringify(config)) {
      await this.folders?.clearSharedFolder();
      await this.close();
      this.tools = { ...services.tools(config), config: JSON.stringify(config) };
    }
    await this.folders?.forgetFailures();
    const { box, agents, variables, scratch } = this.tools;
    const discussionReader = new DiscussionReader(services, reader, scratch);
    // Steps that run side by side take turns, so that nothing is fetched twice.
    const inTurn = pLimit(1);
    await repository.has(current.onGitHub.rules);
    const rules = await repository.rules(current.onGitHub.rules);
    const context = decodeMapping(current.run.state.start.roots).get("context");
    const named = String(isMapping(context) && context.get("feature_dir"));
    let snapshot: Promise<Snapshot> | undefined;
    const host: StepHost = {
      config,
      box,
      agents,
      sessions: this.sessions,
      workspace: () => this.checkout(),
      versions: {
        async changedSince(commit, covers) {
          const { shown, target } = current.branch;
          return shown ? target.changedSince(findShownVersion(current.onGitHub, commit), shown, covers) : [];
        },
        describeChange: (commit, covers) => differenceOf(repository, current, commit, covers),
        async readWholeChange(_, { head = "" }) {
          const base = await current.branch.target.forkOf(head);
          return base === undefined ? undefined : { base, patch: await repository.wholePatch(base, head) };
        },
      },
      scratch,
      mask: (text) => mask(services, text),
      rules: rules.files,
      rulesFolder: rules.folder,
      defaultBranch: () => {
        snapshot ??= repository.snapshot(current.onGitHub.rules);
        return snapshot;
      },
      stepTypes: STEP_TYPES,
      catalogFolder: services.catalog.folder,
      initialisedRules: async (commit) =>
        ((await repository.has(commit)) ? await repository.rules(commit) : rules).files,
      protectedPaths: [...PROTECTED_PATHS, ...otherPackages(current.run.state)],
      get secrets() {
        return variables?.listUncommittable() ?? services.secrets;
      },
      env: () => {
        const feature = this.carried.feature ?? named;
        return { SPECIFY_FEATURE_DIRECTORY: feature, SPECIFY_FEATURE: feature.split("/").at(-1) as string };
      },
      mounts: [rules.folder, services.catalog.folder].map((path) => ({ path, writable: false })),
      withSetUp: async (workspace, user, signal, work) => {
        const folder = await (await this.openFolders(host))?.openSharedFolder(workspace as WorkTree);
        return folder ? folder.use(user, signal, work) : work({});
      },
      freshClones: async () => (await this.openFolders(host))?.clones,
      async findBase(_, head) {
        const [clones, commit] = [await host.freshClones(), head && (await current.branch.target.forkOf(head))];
        return clones && commit ? { clones, commit } : undefined;
      },
      readCi: (commit) => readCiResult(services, current, commit),
      readDiscussion: () => inTurn(() => readRunDiscussion({ services, store, reader }, current, discussionReader)),
      isRunner: true,
      runFiles: this.carried,
      addLabel: (target, label) => addLabel(services.api, target, label),
      progress: ({ visit }, line) => {
        services.log(`${fullLabel(visit)}: ${line}`);
        this.onProgress(line);
      },
    };
    return host;
  }

  checkout(): Promise<Checkout> {
    // `/retry` may follow in this job, once a download that failed can work.
    this.opened ??= this.open().catch((error) => {
      this.opened = undefined;
      throw error;
    });
    return this.opened;
  }

  async close(): Promise<void> {
    await this.folders?.close();
    this.folders = undefined;
    await this.tools?.agents.close();
    await this.tools?.box.close();
    this.tools = undefined;
  }

  async hiddenRefs(): Promise<StepRefs> {
    const refs: StepRefs = { [this.sessionsRef]: await this.sessions.commit(this.current.run.state) };
    if (!this.current.branch.checkout) return refs;
    for (const worktree of Object.keys(this.savedWorktrees())) refs[this.worktreeRef(worktree)] = undefined;
    for (const [worktree, commit] of Object.entries(await this.services.repository.worktrees()))
      refs[this.worktreeRef(worktree)] = commit;
    return refs;
  }

  private get sessionsRef(): string {
    return hiddenRefName({ kind: "sessions", number: this.number });
  }

  private worktreeRef(worktree: string): string {
    return hiddenRefName({ kind: "worktree", number: this.number, runId: this.current.onGitHub.runId, worktree });
  }

  /** The commits of the run's worktrees as they were last saved, by name. */
  private savedWorktrees(): Record<string, string> {
    const saved = Object.entries(this.store.thread.refs).flatMap(([name, commit]) => {
      const ref = parseHiddenRef(name);
      return ref?.kind === "worktree" && ref.runId === this.current.onGitHub.runId ? [[ref.worktree, commit]] : [];
    });
    return Object.fromEntries(saved);
  }

  private async open(): Promise<Checkout> {
    const { branch, onGitHub } = this.current;
    const worktrees = this.savedWorktrees();
    const [commit, tip] = await Promise.all([branch.start(), branch.target.tip()]);
    const checkout = await this.services.repository.checkOut({
      commit,
      worktrees,
      content: this.buildContentRules(),
      view: () => {
        const base = branch.target.lastTip ?? tip;
        return {
          branch: onGitHub.branch,
          refs: { [`refs/heads/${onGitHub.base}`]: base, [`refs/remotes/origin/${onGitHub.base}`]: base },
        };
      },
    });
    // The branch may have moved while the files were being written.
    if (branch.head !== commit) await checkout.checkOut(branch.head as string);
    branch.attach(checkout);
    this.carried.unpack(checkout.folder);
    return checkout;
  }

  private buildContentRules(): ContentRules {
    const { services, current } = this;
    return {
      defaultCommit: current.onGitHub.rules,
      listApproved: async (commit) => [
        await this.findApprovedTip(),
        await this.findApprovedBase(commit),
        current.onGitHub.rules,
      ],
      settings() {
        const { checkout, secrets } = current.config;
        const submoduleToken = secrets.submodules && services.readSecret?.(secrets.submodules);
        return { submodules: true, lfs: true, ...checkout, submoduleToken };
      },
    };
  }

  /** Undefined where steps have no real files. */
  private async openFolders({ config, box, env, mounts }: StepHost): Promise<JobFolders | undefined> {
    const origin = (await this.checkout()) as WorkTree;
    const scratch = this.tools?.scratch;
    if (scratch === undefined) return undefined;
    const { log } = this.services;
    const findBase = (commit: string): Promise<string> => this.findApprovedBase(commit);
    const tools = { box, commands: config.setup, env, mounts, log, variables: this.tools?.variables };
    this.folders ??= new JobFolders({ ...tools, origin, scratch, findBase });
    return this.folders;
  }

  /** Another run's branch holds agents' work, so a pull request that is stacked on one falls back on the default branch. */
  private async findApprovedTip(): Promise<string> {
    const { branch, onGitHub } = this.current;
    return issueNamedIn(onGitHub.base) === undefined ? branch.target.tip() : onGitHub.rules;
  }

  private async findApprovedBase(commit: string): Promise<string> {
    const tip = await this.findApprovedTip();
    return (await this.services.repository.mergeBase(commit, tip)) ?? tip;
  }
}
