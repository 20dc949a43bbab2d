import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Config, DEFAULT_CONFIG } from "../../../src/config/config.js";
import type { AgentChoice, AgentRequest } from "../../../src/runtime/agents/agent.js";
import { type AgentsOptions, createAgents } from "../../../src/runtime/agents/agents.js";
import { writeFiles } from "../../../src/runtime/agents/call-folder.js";
import { removeEntry } from "../../../src/runtime/folders/entries.js";
import { MAX_OUTPUT_BYTES, type ShellProgram } from "../../../src/runtime/process/box.js";
import { createDirectBox } from "../../../src/runtime/process/direct-box.js";
import { createSandbox } from "../../../src/runtime/sandbox/sandbox.js";

export interface JobOptions extends Partial<Pick<AgentsOptions, "patienceSeconds">> {
  config?: Partial<Config>;
  /** Receives the job's own folder. */
  env?: (root: string) => Record<string, string>;
}

/** A runner's folders and environment, with a box and agents on them. It has a sandbox unless `config` says otherwise. */
export function startJob({ env: more, config: settings, ...options }: JobOptions = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "towpath-job-")));
  const folders = {
    HOME: join(root, "home"),
    RUNNER_TEMP: join(root, "temp"),
    GITHUB_WORKSPACE: join(root, "workspace"),
  };
  for (const folder of Object.values(folders)) mkdirSync(folder);
  const env = { PATH: process.env.PATH, ...folders, ...more?.(root) };
  const config = { ...DEFAULT_CONFIG, ...settings };
  const scratch = join(folders.RUNNER_TEMP, "towpath");
  const logged: string[] = [];
  const log = (line: string) => void logged.push(line);
  const box = config.sandbox ? createSandbox({ env, scratch, network: config.network, log }) : createDirectBox({ env });
  const agents = createAgents({
    box,
    env,
    config,
    scratch,
    log,
    mode: "runner",
    toolCache: join(root, "tools"),
    ...options,
  });
  const { signal } = new AbortController();

  const workTree = (files: Record<string, string> = {}) => {
    const folder = mkdtempSync(join(folders.RUNNER_TEMP, "tree-"));
    writeFiles(folder, { "README.md": "A project.\n", ...files });
    const script = "git init -q && git add -A && git -c user.name=Test -c user.email=test@localhost commit -qm Start";
    execFileSync("sh", ["-c", script], { cwd: folder, env: { PATH: process.env.PATH } });
    return folder;
  };
  const folder = workTree();

  return {
    ...{ root, env, scratch, box, agents, logged, folder, workTree },
    shell: (script: string, program: Partial<ShellProgram> = {}) =>
      box.shell({ script, folder, env: {}, maxOutputBytes: MAX_OUTPUT_BYTES, signal, ...program }),
    ask: (agent: AgentChoice, request: Partial<AgentRequest> = {}) =>
      agents.run({
        ...{ agent, folder, signal, prompt: "Do the work.", mounts: [], env: {}, extraArgs: [] },
        ...{ readOnly: false, costLeft: () => 25, onCost() {}, onProgress() {} },
        ...request,
      }),
    async stop() {
      await agents.close();
      await box.close();
      await removeEntry(root);
    },
  };
}
