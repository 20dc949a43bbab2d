import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseDocument } from "yaml";
import { CONFIG_PATH } from "../../src/config/config.js";
import type { Choices } from "../../src/setup/install/choices.js";
import { initProject } from "../../src/setup/install/init.js";
import { type LocalGitHubOptions, type Settings, startLocalGitHub } from "../local-github/index.js";
import { hostLinkedContent, redirectSubmodules } from "./linked-content.js";
import { serveCallLog } from "./scripted/call-log.js";
import { SCRIPTED_AGENT, SCRIPTED_MODULES } from "./scripted/files.js";

const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));

export const ROOT = here("../..");
export const SAMPLE = here("sample");
export { SCRIPTED_AGENT };
/** Where `.ci/install-tools` puts bubblewrap and the pinned agents. */
export const TOOLS = resolve(ROOT, process.env.TOWPATH_TOOLS ?? ".tools");

export interface StageOptions extends LocalGitHubOptions {
  /** A git repository or a plain folder. It is copied, never changed. */
  project?: string;
  /** The repository's name. */
  name?: string;
  /** Written over the project's files. */
  files?: Record<string, string>;
  /** Top-level keys to set in the configuration. */
  config?: Record<string, unknown>;
  /** A real agent, in the sandbox. Without it, the scripted stand-in answers for every agent. */
  agent?: string;
  /** Another stand-in, in place of the scripted agent. Its argument is the log of calls: a file, or in the sandbox a URL. */
  script?: string;
  /** A whole command agent, in place of the scripted one. */
  command?: string[];
  /** Runs every step in the sandbox, as users' jobs do. A real agent always has it. */
  sandbox?: boolean;
  /** Loopback ports that steps can reach from the sandbox, beside those that the configuration lists. */
  ports?: number[];
  /** Variables of the runner that steps get, beside those that the configuration names. */
  passEnv?: string[];
  settings?: Partial<Settings>;
  /** The options of `towpath init`. */
  install?: Choices;
  /** Changes the project's folder once Towpath is installed in it, before the first commit. */
  afterInstall?: (root: string) => void;
}

/**
 * This process's PATH, without the `node_modules` folders that `npm run` adds, whose programs are not the project's.
 * Bubblewrap and git-lfs are the machine's own, else those in .tools. Towpath installs a missing bubblewrap, as on a runner.
 */
export function runnerPath() {
  const own = (process.env.PATH ?? "").split(delimiter).filter((folder) => !folder.includes("node_modules"));
  return [dirname(process.execPath), ...own, join(TOOLS, "conda/bin"), join(TOOLS, "lfs/bin")].join(delimiter);
}

function changeConfig(text: string, keys: Record<string, unknown>, { ports = [], passEnv = [] }: StageOptions) {
  const config = parseDocument(text);
  for (const [key, value] of Object.entries(keys)) config.set(key, value);
  if (ports.length > 0) {
    const { network } = config.toJS();
    config.set("network", { ...network, ports: [...new Set([network?.ports ?? [], ports].flat())] });
  }
  const { env = {}, pass_env: passed = [] } = config.toJS() ?? {};
  const added = passEnv.filter((name) => !(name in env));
  if (added.length > 0) config.set("pass_env", [...new Set([passed, added].flat())]);
  return String(config);
}

/** A local GitHub with one repository, in which the built Towpath is installed. */
export async function startStage(options: StageOptions = {}) {
  const folder = mkdtempSync(join(tmpdir(), "towpath-stage-"));
  return startStageIn(folder, options).catch((error) => {
    rmSync(folder, { recursive: true, force: true });
    throw error;
  });
}

async function startStageIn(folder: string, options: StageOptions) {
  const { project = SAMPLE, files = {}, agent, script = SCRIPTED_AGENT, sandbox = agent !== undefined } = options;
  const root = join(folder, "project");
  const agentLog = join(folder, "agent-calls.jsonl");
  const git = (...args: string[]) =>
    execFileSync("git", ["-c", "user.name=admin", "-c", "user.email=admin@example.com", ...args], {
      env: { PATH: process.env.PATH },
      stdio: "pipe",
    });

  const isRepository = existsSync(join(project, ".git"));
  if (isRepository) git("clone", "--quiet", project, root);
  else cpSync(project, root, { recursive: true });
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  // Nothing is detected for the sample, so that the files which a test adds choose no agent, workflow or set-up.
  if (project === SAMPLE && !existsSync(join(root, CONFIG_PATH))) {
    mkdirSync(join(root, ".github"), { recursive: true });
    writeFileSync(join(root, CONFIG_PATH), "agent: claude\n");
  }
  const install = () => initProject({ root, dist: join(ROOT, "dist"), choices: options.install });
  install();

  const callLog = sandbox && !agent && !options.command ? await serveCallLog(agentLog) : undefined;
  const ports = [...(options.ports ?? []), ...(callLog ? [callLog.port] : [])];
  const command = options.command ?? [
    process.execPath,
    script,
    ...(callLog ? [callLog.url, ...SCRIPTED_MODULES] : [agentLog]),
  ];
  const keys = {
    ...(project === SAMPLE && { test: "node --test" }),
    ...(agent ? { agent } : { sandbox, agents: { "*": { command } } }),
    ...options.config,
  };
  const configText = changeConfig(readFileSync(join(root, CONFIG_PATH), "utf8"), keys, { ...options, ports });
  writeFileSync(join(root, CONFIG_PATH), configText);
  if ("tasks" in keys || "secrets" in keys || "checks" in keys) install();
  options.afterInstall?.(root);
  if (isRepository) {
    redirectSubmodules(project, root);
    git("-C", root, "add", "--all", "--force");
    git("-C", root, "commit", "--quiet", "--message", "Install Towpath");
  }

  const runnerEnv = { ...options.runnerEnv };
  if (sandbox) runnerEnv.PATH ??= runnerPath();
  const github = await startLocalGitHub({ ...options, runnerEnv });
  const repo = await github.createRepository({
    owner: "acme",
    name: options.name ?? "notes",
    from: root,
    settings: options.settings,
  });
  if (isRepository)
    await hostLinkedContent(project, repo, (name, from) => github.createRepository({ owner: "acme", name, from }));
  return {
    github,
    repo,
    folder,
    configText,
    /** The configuration's text with these top-level keys set. */
    configWith: (changed: Record<string, unknown>) => changeConfig(configText, changed, { ...options, ports }),
    /** Each call of the scripted agent so far. In the sandbox, `pid` is the one that the agent sees. */
    agentCalls(): { role: string; prompt: string; feature: string; session: string; pid: number }[] {
      const lines = existsSync(agentLog) ? readFileSync(agentLog, "utf8").split("\n").slice(0, -1) : [];
      return lines.map((line) => JSON.parse(line));
    },
    /** For playing days in minutes, most of which would go on waiting out GitHub's rate limits. */
    liftRateLimits() {
      github.quotas.enabled = false;
    },
    async stop() {
      await github.stop();
      callLog?.close();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

export type Stage = Awaited<ReturnType<typeof startStage>>;
