import { ADAPTERS } from "../../src/runtime/agents/adapters.js";
import { writeFiles } from "../../src/runtime/agents/call-folder.js";
import type { Project } from "../cli/project.js";
import { type SceneOptions, stageFor } from "../scenarios/scene.js";
import { type AgentName, MODELS, startModelServer } from "./model-server.js";
import { agentCommand, jobPath, TOOL_CACHE } from "./tools.js";

export const AGENTS = [...ADAPTERS.keys()] as AgentName[];
const SESSION_KEY = "a made-up session key";

export const ask = (id: string, more: object = {}) => ({ id, type: "prompt", prompt: `PROMPT-${id}`, ...more });

/** A repository whose jobs run the pinned CLI in the sandbox, against a model server of its own. */
export async function stageWith(name: AgentName, options: SceneOptions) {
  agentCommand(name);
  const model = await startModelServer(name);
  const stage = await stageFor({
    agent: name,
    inputs: {},
    secrets: { ...model.keys, TOWPATH_SESSION_KEY: SESSION_KEY },
    runnerEnv: { PATH: jobPath(), RUNNER_TOOL_CACHE: TOOL_CACHE, ...model.urls },
    ...options,
    config: { model: MODELS[name], ...options.config },
  });
  return { model, stage };
}

/** Writes the settings that point a CLI at a proxy on a runner, which then serve as the person's own log-in. */
export function logIn(project: Project, name: AgentName, model: Awaited<ReturnType<typeof startModelServer>>) {
  const { HOME: home } = project.env;
  const adapter = ADAPTERS.get(name);
  const [api] = adapter.apis(MODELS[name]);
  const runner = { proxy: { api, url: model.urls[api.baseUrlVariable], key: model.key } };
  const call = { home, runner, folder: project.root, model: MODELS[name], may: "edit" };
  const {
    env,
    files,
    folders = [],
  } = adapter.launch({ ...call, scripts: [], writableFolders: [], readableFolders: [], pictures: [], extraArgs: [] });
  writeFiles(home, { ...files, ...Object.fromEntries(folders.map((folder) => [`${folder}/.keep`, ""])) });
  project.write({ [`bin/${name}`]: `#!/bin/sh\nexec ${agentCommand(name).join(" ")} "$@"\n` });
  Object.assign(project.env, env, { PATH: `${project.path("bin")}:${jobPath()}` });
}
