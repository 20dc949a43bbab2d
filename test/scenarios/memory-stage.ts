import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "@jest/globals";
import { Octokit } from "@octokit/rest";
import { stringify } from "yaml";
import { CONFIG_PATH, type Config } from "../../src/config/config.js";
import type { Usage } from "../../src/engine/events.js";
import { NO_USAGE } from "../../src/engine/state.js";
import { createApi } from "../../src/github/client/api.js";
import { handleTrigger, type Trigger, triggerOf } from "../../src/github/job/trigger.js";
import type { Services } from "../../src/github/services.js";
import { folderProject } from "../../src/runtime/journal/folder-project.js";
import { type Actor, createRun, finishRun, Hub, MemoryGit, moveRef, startJob } from "../local-github/index.js";
import { ROOT, type Stage } from "../playground/stage.js";
import { commitOn, type MemoryCheckout, MemoryRepository, textAt } from "../simulation/memory-repository.js";
import { FolderRepository } from "./folder-repository.js";

const CATALOG = join(ROOT, "workflows-catalog");
const PERMISSIONS = {
  actions: "write",
  checks: "read",
  contents: "write",
  issues: "write",
  "pull-requests": "write",
  statuses: "write",
} as const;

const folder = mkdtempSync(join(tmpdir(), "towpath-memory-"));
afterAll(() => rmSync(folder, { recursive: true }));

/** Answers a prompt. What it puts in `written` is what it changed. */
export type MemoryAgent = (call: {
  prompt: string;
  written: Record<string, string>;
  /** A file as it is committed. */
  read(path: string): string | undefined;
  folder: string;
}) => string | Promise<string>;

interface MemoryOptions {
  files?: Record<string, string>;
  now?: () => number;
  /** Collects the errors of jobs that fail. Without it, they fail the test. */
  failures?: Error[];
  /** What each agent call uses. */
  usage?: Usage;
  /** Each job has the files in a folder too, for steps that read them there. */
  onDisk?: boolean;
  /** Gives each shell step's exit code. */
  shell?: (script: string, config: Config) => number | Promise<number>;
}

/**
 * A stage with no process, socket or git, for tables of variations: a job takes milliseconds. Each label, command
 * and review starts the real `handleTrigger`. A shell step does nothing. A `Story` on it has no git methods.
 */
export function startMemoryStage(
  config: object,
  agent: MemoryAgent,
  { files = {}, now = Date.now, failures, onDisk, shell = () => 0, usage = NO_USAGE }: MemoryOptions = {},
) {
  const hub = new Hub({ openApi: false, quotas: false, now });
  const repo = hub.addRepository({ owner: "acme", name: "notes", git: new MemoryGit() });
  const tree = repo.git.writeTree(undefined, { ...files, [CONFIG_PATH]: stringify({ agent: "claude", ...config }) });
  moveRef(repo, hub.actor("admin"), "refs/heads/main", commitOn(repo, [], tree, "Start"));

  async function runJob(trigger: Trigger, run = createRun(repo, { path: ".github/workflows/towpath.yml" })) {
    const { token } = startJob(run, PERMISSIONS);
    const actor = hub.authenticate(`token ${token}`) as Actor;
    const repository = onDisk
      ? new FolderRepository(repo, actor, folder)
      : new MemoryRepository(repo, actor, folder, async (_, effect) => effect());
    // No time passes: a wait that can be ended early lasts until it is.
    const sleep = async (_: number, signal?: AbortSignal) =>
      void (signal?.aborted === false && (await once(signal, "abort")));
    const clock = { now: () => new Date(now()), sleep };
    const urls = { apiUrl: hub.url, graphqlUrl: `${hub.url}/graphql` };
    const idle = { prepare: async () => {}, close: async () => {} };
    const succeed = async () => ({ exitCode: 0, stdout: "", stderr: "", blockedHosts: [] });
    const services: Services = {
      api: createApi({ token: () => token, fullName: repo.fullName, clock, fetch: hub.fetch, ...urls }),
      repository,
      clock,
      job: {
        runId: run.id,
        attempt: 1,
        startedAt: clock.now(),
        endsAt: new Date(now() + 6 * 3_600_000),
        signal: new AbortController().signal,
      },
      url: repo.htmlUrl,
      defaultBranch: "main",
      refPrefix: "refs/towpath",
      workflowFile: "towpath.yml",
      bot: "github-actions[bot]",
      catalog: { files: folderProject(CATALOG), folder: CATALOG },
      secrets: [],
      tools: (given) => ({
        box: {
          ...idle,
          sandboxed: true,
          shell: async ({ script }) => ({ ...(await succeed()), exitCode: await shell(script, given) }),
          run: succeed,
        },
        agents: {
          ...idle,
          async run({ prompt }) {
            const { written, head, folder } = repository.checkout as MemoryCheckout;
            const text = await agent({ prompt, written, folder, read: (path) => textAt(repo, head, path) });
            return { kind: "answered", text, usage, blockedHosts: [] };
          },
        },
      }),
      log() {},
    };
    try {
      await handleTrigger(services, trigger);
      finishRun(run, "success");
    } catch (error) {
      if (!failures) throw error;
      failures.push(error as Error);
      finishRun(run, "failure");
    }
  }

  hub.deliveries.subscribe(async ({ name, action, suppressed, number, payload, run }) => {
    if (name === "workflow_dispatch") await runJob(triggerOf(name, payload), run);
    const starts = name === "issue_comment" || name === "pull_request_review" || action === "labeled";
    if (!suppressed && number && starts) await runJob({ kind: "thread", number });
  });
  const client = (login: string) =>
    new Octokit({ auth: hub.tokens[login], baseUrl: hub.url, request: { fetch: hub.fetch } });
  return {
    github: Object.assign(hub, { client }),
    repo: Object.assign(repo, { params: { owner: "acme", repo: "notes" } }),
    async sweep() {
      await runJob({ kind: "sweep" });
      await hub.deliveries.settled();
    },
    /** What the timer's workflow starts, if it is enabled. */
    async timer() {
      if (!repo.disabledWorkflows.has(".github/workflows/towpath-timer.yml")) await runJob({ kind: "timer" });
      await hub.deliveries.settled();
    },
  } as unknown as Stage & { sweep(): Promise<void>; timer(): Promise<void> };
}
