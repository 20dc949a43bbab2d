import { chmodSync, readFileSync, rmSync } from "node:fs";
import { delimiter, join } from "node:path";
import { copilot } from "../../src/runtime/agents/copilot.js";
import { findProgram } from "../../src/runtime/process/paths.js";
import { runnerPath } from "../../test/playground/stage.js";
import { Story } from "../../test/playground/story.js";
import { inScratchFolder, write } from "../folder.js";
import type { Figures, Measure } from "./index.js";

const SECONDS = { agent: 8, sandbox: 2, project: 3 };
const CLI = `node_modules/${copilot.npm.program}`;

const agent = { type: "prompt", prompt: "Work." };
const JOBS = {
  "The spec": [{ id: "spec", ...agent, setup: false }],
  "The build": [{ id: "build", ...agent }],
  "The checks, then QA": [
    { id: "checks", type: "shell", run: "true", commit: false, covers: "diff" },
    { id: "qa", ...agent, read_only: true },
  ],
};

/** From the start of the action's process to that of the agent's, on a runner that has nothing installed. */
export const installs: Measure = (start) =>
  inScratchFolder(async (folder) => {
    writeStandIns(folder);
    const steps = Object.values(JOBS).flatMap((job, at) => [
      ...job,
      { id: `gate-${at}`, type: "gate", message: "Go?" },
    ]);
    const PROBE_FILE = join(folder, "programs.json");
    const stage = await start({
      agent: "copilot",
      secrets: { OPENAI_API_KEY: "made-up-key" },
      files: { ".specify/workflows/own/workflow.yml": JSON.stringify({ workflow: { id: "own", name: "Own" }, steps }) },
      config: { workflow: "own", setup: `sleep ${SECONDS.project}` },
      runnerEnv: {
        PATH: join(folder, "bin") + delimiter + runnerPath(),
        RUNNER_TOOL_CACHE: join(folder, "installed/tools"),
        NODE_OPTIONS: `--import=${new URL("../github/probe.mjs", import.meta.url)}`,
        PROBE_FILE,
      },
    });
    const story = await Story.open(stage);
    const figures: Figures = { "The slowest install": `${SECONDS.agent} s` };
    for (const [at, name] of Object.keys(JOBS).entries()) {
      rmSync(join(folder, "installed"), { recursive: true, force: true });
      await (at === 0 ? story.label() : story.say("/approve"));
      const programs: { line: string; start: number }[] = JSON.parse(readFileSync(PROBE_FILE, "utf8"));
      const started = programs.find(({ line }) => line.includes(CLI));
      if (!started) throw new Error(`No agent was started:\n${story.jobs().at(-1)?.log}`);
      figures[name] = `${(started.start / 1000).toFixed(1)} s`;
    }
    return figures;
  });

/** npm only waits. So does bubblewrap when it is first run, in place of apt. The agent writes a spec, and then code. */
function writeStandIns(folder: string): void {
  const bubblewrap = findProgram("bwrap", runnerPath());
  if (!bubblewrap) throw new Error("This benchmark needs bubblewrap. Run .ci/install-tools first.");
  const mark = join(folder, "installed/sandbox");
  const scripts = {
    cli: `spec=$SPECIFY_FEATURE_DIRECTORY/spec.md
      if [ -e $spec ]; then touch code.txt; else mkdir -p $(dirname $spec); touch $spec; fi
      echo '{"type": "assistant.message", "data": {"content": "Done."}}'`,
    "bin/npm": `sleep ${SECONDS.agent}; mkdir -p $(dirname ${CLI}); cp ${folder}/cli ${CLI}`,
    "bin/bwrap": `[ -e ${mark} ] || { sleep ${SECONDS.sandbox}; mkdir -p ${mark}; }; exec ${bubblewrap} "$@"`,
  };
  for (const [name, script] of Object.entries(scripts)) {
    write(folder, { [name]: `#!/bin/sh\n${script}\n` });
    chmodSync(join(folder, name), 0o755);
  }
}
