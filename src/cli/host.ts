import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { CONFIG_PATH, type Config } from "../config/config.js";
import type { Run } from "../engine/run.js";
import { hasVersions } from "../engine/state.js";
import { fullLabel } from "../engine/step-keys.js";
import { STEP_TYPES } from "../methods/step-registry.js";
import type { Agents, Sessions } from "../runtime/agents/agent.js";
import type { WorkTree } from "../runtime/git/work-tree.js";
import type { Workspace } from "../runtime/git/workspace.js";
import { folderProject } from "../runtime/journal/folder-project.js";
import { createDirectBox } from "../runtime/process/direct-box.js";
import { ProjectVariables } from "../runtime/secrets/project-variables.js";
import type { StepHost } from "../steps/host.js";
import type { BranchRun } from "./branch-run.js";
import type { CliContext } from "./context.js";
import { labelsThroughGh } from "./labels.js";
import type { LocalVersions } from "./local-versions.js";
import { indent, type Say } from "./terminal.js";

export interface HostOptions {
  cli: CliContext;
  /** Towpath's own folder within the run's. */
  storage: string;
  config: Config;
  /** Set on every step. */
  env: Record<string, string>;
  out: Say;
  signal: AbortSignal;
}

export interface LocalHost extends StepHost {
  /** Has the run do again whatever no longer holds for the files as they are now. */
  reopenStale(run: Run): Promise<void>;
  close(): Promise<void>;
}

const STANDARD_INPUT = 0;

/** Steps on a person's own computer. What only some steps need is loaded when the first of them runs. */
export function localHost({ cli, storage, config, env, out, signal }: HostOptions): LocalHost {
  const bare = createDirectBox({ env: cli.env, shellInput: STANDARD_INPUT });
  const variables = new ProjectVariables(config, cli.env);
  const box = variables.applyTo(bare);
  let agents: Promise<Agents> | undefined;
  let workspace: Promise<Workspace> | undefined;
  let branchRun: Promise<BranchRun> | undefined;
  let versions: Promise<LocalVersions> | undefined;
  const cleanUps: (() => Promise<void>)[] = [];
  const branchStorage = join(storage, "branch");
  let isOnBranch = existsSync(join(branchStorage, "name"));

  const loadBranchRun = (): Promise<BranchRun> => {
    branchRun ??= import("./branch-run.js").then(
      ({ BranchRun }) => new BranchRun(cli, branchStorage, { config, box, signal }),
    );
    return branchRun;
  };
  const loadVersions = (): Promise<LocalVersions> => {
    const openBranch = () => (isOnBranch ? loadBranchRun().then((branch) => branch.workspace()) : undefined);
    versions ??= import("./local-versions.js").then(({ LocalVersions }) => new LocalVersions(cli, storage, openBranch));
    return versions;
  };
  const loadAgents = (): Promise<Agents> => {
    agents ??= import("../runtime/agents/agents.js").then(({ createAgents }) =>
      createAgents({
        box: variables.applyTo(bare, "agents"),
        env: cli.env,
        config,
        scratch: join(storage, "agents"),
        toolCache: join(cli.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "towpath"),
        mode: "local",
        log: (line) => out(indent(line)),
      }),
    );
    return agents;
  };
  const sessions = async (): Promise<Sessions> =>
    (await import("./local-runs/sessions.js")).localSessions(join(storage, "sessions"));

  return {
    config,
    box,
    agents: {
      prepare: async (agent) => (await loadAgents()).prepare(agent),
      run: async (request) => (await loadAgents()).run(request),
      close: async () => (await agents)?.close(),
    },
    sessions: {
      save: async (session) => (await sessions()).save(session),
      load: async (name) => (await sessions()).load(name),
    },
    versions: {
      snapshots: {
        take: async () => (await loadVersions()).take(),
        compare: async (from, to) => (await loadVersions()).compare(from, to),
      },
      changedSince: async (commit, covers) => (await loadVersions()).changedSince(commit, covers),
      describeChange: async (commit, covers) => (await loadVersions()).describeChange(commit, covers),
      readWholeChange: async (context, tree) => (await loadVersions()).readWholeChange(context, tree),
    },
    mask: (text) => variables.mask(text),
    async reopenStale(run) {
      if (hasVersions(run.state)) await (await loadVersions()).reopenStale(run);
    },
    async ownBranch(request) {
      await (await loadBranchRun()).start(request);
      isOnBranch = true;
    },
    async workspace() {
      if (isOnBranch) return (await loadBranchRun()).workspace();
      workspace ??= import("../runtime/git/local-workspace.js").then(({ localWorkspace }) =>
        localWorkspace({ folder: cli.root, storage: join(storage, "work"), env: cli.env }),
      );
      return workspace;
    },
    rules: folderProject(cli.root),
    stepTypes: STEP_TYPES,
    rulesFolder: cli.root,
    catalogFolder: cli.catalogFolder,
    get protectedPaths() {
      return isOnBranch ? [CONFIG_PATH] : [];
    },
    secrets: variables.listUncommittable(),
    env: () => env,
    mounts: [],
    async withSetUp(tree, { skipsSetUp }, _signal, work) {
      if (tree.commits && !skipsSetUp) await (await loadBranchRun()).setUp(tree as WorkTree);
      return work({});
    },
    freshClones: async () => (isOnBranch ? (await loadBranchRun()).freshClones() : undefined),
    async findBase({ run }) {
      const { findStartingCommit, openLocalBase } = await import("./local-base.js");
      const commit = findStartingCommit(cli, run.state.start.at);
      if (commit === undefined) return undefined;
      if (isOnBranch) return { commit, clones: await (await loadBranchRun()).freshClones() };
      const base = await openLocalBase(cli, commit);
      if (base) cleanUps.push(base.close);
      return base;
    },
    addLabel: labelsThroughGh(bare, cli.root, signal),
    progress: ({ visit }, line) => out(indent(`[${fullLabel(visit)}] ${line}`)),
    async close() {
      await this.agents.close();
      await box.close();
      for (const cleanUp of cleanUps) await cleanUp();
      const whereabouts = await (await branchRun)?.close();
      if (whereabouts) out(`\n${whereabouts}`);
    },
  };
}
