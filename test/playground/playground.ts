import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { SECRET_NAMES } from "../../src/runtime/agents/keys.js";
import { startAppStage } from "./app-stage.js";
import { ManualCalls } from "./manual/calls.js";
import { describeRunner } from "./runner/environment.js";
import { findPackageSources, readNpmSettings } from "./runner/package-sources.js";
import { CATALOG_FILES, CATALOG_IDS } from "./scripted/catalog-files.js";
import { type Stage, type StageOptions, startStage, TOOLS } from "./stage.js";
import { serveTerminal } from "./terminal/server.js";
import { servePage } from "./web/page.js";

export interface PlaygroundOptions extends Pick<StageOptions, "project" | "agent" | "sandbox" | "port"> {
  app?: boolean;
  /** Variables of this environment to store as repository secrets. */
  secret?: string[];
}

const pickVariables = (isWanted: (name: string) => boolean) =>
  Object.fromEntries(Object.entries(process.env).filter(([name]) => isWanted(name))) as Record<string, string>;

/** Only a real agent is handed a key from this environment. */
function agentOptions(agent?: string, calls?: ManualCalls): StageOptions {
  // With a session key, sessions go on from one job to the next.
  const sessionKey = { TOWPATH_SESSION_KEY: randomBytes(32).toString("base64") };
  if (calls || !agent) return { ...calls?.stageOptions, secrets: sessionKey };
  const gateways = pickVariables((name) => /^(ANTHROPIC|OPENAI|GOOGLE_GEMINI)_BASE_URL$/.test(name));
  return {
    agent,
    secrets: { ...sessionKey, ...pickVariables((name) => SECRET_NAMES.includes(name)) },
    runnerEnv: { ...gateways, RUNNER_TOOL_CACHE: join(TOOLS, "agents") },
  };
}

/** So that the page offers them. */
async function createWorkflowLabels({ github, repo }: Stage) {
  for (const name of ["towpath", ...CATALOG_IDS.map((id) => `towpath:${id}`)]) {
    await github.client("admin").issues.createLabel({ ...repo.params, name });
  }
}

/** A stage with its page and its terminal commands. */
export async function startPlayground({ project, agent, sandbox, port, app, secret = [] }: PlaygroundOptions) {
  const runnerFolder = mkdtempSync(join(tmpdir(), "towpath-runner-"));
  process.once("exit", () => rmSync(runnerFolder, { recursive: true, force: true }));
  const calls = agent === "manual" ? await new ManualCalls().listen() : undefined;
  const forAgent = agentOptions(agent, calls);
  // The sample installs nothing, and asking npm takes a moment.
  const installs = project !== undefined || forAgent.agent !== undefined;
  const sources = installs ? findPackageSources(process.env, readNpmSettings(runnerFolder)) : undefined;
  const runner = sources && describeRunner(sources, runnerFolder, project);

  const stage = await (app ? startAppStage : startStage)({
    ...(project ? { project, name: basename(project).replace(/[^\w.-]+/g, "-") } : { files: CATALOG_FILES }),
    sandbox,
    port,
    ...forAgent,
    secrets: { ...forAgent.secrets, ...pickVariables((name) => secret.includes(name)) },
    passEnv: runner?.passEnv,
    runnerEnv: { ...runner?.env, ...forAgent.runnerEnv },
  });
  stage.liftRateLimits();
  await createWorkflowLabels(stage);
  servePage(stage);
  await serveTerminal(stage, calls);
  return { stage, calls, stripped: sources?.stripped ?? [] };
}

export type Playground = Awaited<ReturnType<typeof startPlayground>>;
