import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseDocument } from "yaml";
import { CONFIG_PATH } from "../../src/config/config.js";
import type { Choices } from "../../src/setup/install/choices.js";
import { initProject } from "../../src/setup/install/init.js";
import { type LocalGitHubOptions, type Settings, startLocalGitHub } from "../local-github/index.js";

const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));

export const ROOT = here("../..");
export const SAMPLE = here("sample");
export const SCRIPTED_AGENT = here("scripted-agent.mjs");

export interface StageOptions extends LocalGitHubOptions {
  /** A git repository or a plain folder. It is copied, never changed. */
  project?: string;
  /** Written over the project's files. */
  files?: Record<string, string>;
  /** Top-level keys to set in the configuration. */
  config?: Record<string, unknown>;
  /** A real agent, in the sandbox. Without it, the scripted stand-in answers for every agent. */
  agent?: string;
  /** Another stand-in, in place of the scripted agent. It gets the file for its calls as its argument. */
  script?: string;
  settings?: Partial<Settings>;
  /** The options of `towpath init`. */
  install?: Choices;
}

/** A local GitHub with one repository, in which the built Towpath is installed. */
export async function startStage(options: StageOptions = {}) {
  const { project = SAMPLE, files = {}, agent } = options;
  const folder = mkdtempSync(join(tmpdir(), "towpath-stage-"));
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

  const config = parseDocument(readFileSync(join(root, CONFIG_PATH), "utf8"));
  const scripted = {
    sandbox: false,
    agents: { "*": { command: [process.execPath, options.script ?? SCRIPTED_AGENT, agentLog] } },
  };
  const keys = {
    ...(project === SAMPLE && { test: "node --test" }),
    ...(agent ? { agent } : scripted),
    ...options.config,
  };
  for (const [key, value] of Object.entries(keys)) config.set(key, value);
  writeFileSync(join(root, CONFIG_PATH), String(config));
  if ("tasks" in keys) install();
  if (isRepository) {
    git("-C", root, "add", "--all", "--force");
    git("-C", root, "commit", "--quiet", "--message", "Install Towpath");
  }

  const github = await startLocalGitHub(options);
  const repo = await github.createRepository({ owner: "acme", name: "notes", from: root, settings: options.settings });
  return {
    github,
    repo,
    folder,
    configText: String(config),
    /** Each call of the scripted agent so far. */
    agentCalls(): { role: string; prompt: string; feature: string; session: string; pid: number }[] {
      const lines = existsSync(agentLog) ? readFileSync(agentLog, "utf8").split("\n").slice(0, -1) : [];
      return lines.map((line) => JSON.parse(line));
    },
    async stop() {
      await github.stop();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

export type Stage = Awaited<ReturnType<typeof startStage>>;
