import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { afterEach, expect } from "@jest/globals";
import { stringify } from "yaml";
import { startAppStage } from "../playground/app-stage.js";
import { type Stage, type StageOptions, startStage, TOOLS } from "../playground/stage.js";
import { REQUEST, Story } from "../playground/story.js";
import { expectOutput } from "./expected-output.js";
import { linkAction } from "./linked-action.js";
import { Transcript } from "./transcript.js";

export { REQUEST, Story };

/** Longer than any test, so that what a job does never depends on how slow the machine is. */
const NO_POLL_MS = 3_600_000;

const stages: { stage: Stage; mayFail: boolean; transcript: Transcript }[] = [];

const folders: string[] = [];

afterEach(async () => {
  for (const folder of folders.splice(0)) rmSync(folder, { recursive: true });
  for (const { stage, mayFail } of stages.splice(0)) {
    const { violations, jobs } = stage.github;
    const failed = mayFail ? [] : jobs.filter(({ conclusion }) => conclusion === "failure").map(({ log }) => log);
    await stage.stop();
    expect(failed).toEqual([]);
    expect(violations).toEqual([]);
  }
});

/** For `describe.each`: the two ways in which Towpath can be installed. */
export const MODES = [
  { mode: "with Actions alone", app: false },
  { mode: "with the App", app: true },
];

export interface SceneOptions extends StageOptions {
  app?: boolean;
  /** Steps of a workflow `own`, which the plain label then starts. */
  steps?: object[];
  inputs?: object;
  /** Marks for the scripted agent, added to the issue. */
  marks?: string;
  issue?: Parameters<typeof Story.open>[1];
  /** Jobs are expected to fail in this test. */
  mayFail?: boolean;
  /** How often a working job looks for commands. Without it, a job looks only when its run stops. */
  pollMs?: number;
  /** Jobs run the copy of the action that `towpath init` put in the repository. It is slower than running `dist`. */
  installedAction?: boolean;
}

export function workflowFile(id: string, steps: object[], inputs?: object) {
  return { [`.specify/workflows/${id}/workflow.yml`]: stringify({ workflow: { id, name: id }, inputs, steps }) };
}

/** Without it, the job would set out to install it on this machine. */
function requireBubblewrap() {
  const folders = [...(process.env.PATH ?? "").split(delimiter), join(TOOLS, "conda/bin")];
  if (folders.some((folder) => existsSync(join(folder, "bwrap")))) return;
  throw new Error("This test runs steps in the sandbox, which needs bubblewrap. Run .ci/install-tools first.");
}

/** A stage that is checked and stopped when the test ends. `skip` moves the local GitHub's clock on. */
export async function stageFor(options: SceneOptions = {}) {
  if (options.sandbox) requireBubblewrap();
  let offset = 0;
  const skip = (seconds: number) => {
    offset += seconds * 1000;
  };
  const { steps, inputs = { spec: { type: "string", required: true } } } = options;
  const stage = await (options.app ? startAppStage : startStage)({
    now: () => Date.now() + offset,
    afterInstall: options.installedAction || options.install?.uses ? undefined : linkAction,
    ...options,
    runnerEnv: { TOWPATH_TEST_POLL_MS: String(options.pollMs ?? NO_POLL_MS), ...options.runnerEnv },
    files: { ...(steps && workflowFile("own", steps, inputs)), ...options.files },
    config: { ...(steps && { workflow: "own" }), ...options.config },
  });
  const { github, repo } = stage;
  const transcript = new Transcript(github, repo);
  const settled = github.settled.bind(github);
  github.settled = () => settled().then(() => transcript.look());
  stages.push({ stage, mayFail: options.mayFail ?? false, transcript });
  return Object.assign(stage, { skip });
}

/** Compares all that people have done and seen in the story's repository with an expected-output file. */
export function expectTranscript({ stage }: Story, name: string) {
  const { transcript } = stages.find((entry) => entry.stage === stage) as (typeof stages)[number];
  transcript.look();
  expectOutput("app" in stage ? `${name}.app` : name, String(transcript));
}

/** An issue that is not labelled yet. */
export async function scene(options: SceneOptions = {}) {
  const stage = await stageFor(options);
  const story = await Story.open(stage, { body: `${REQUEST} ${options.marks ?? ""}`.trim(), ...options.issue });
  return Object.assign(story, {
    skip: stage.skip,
    postTogether: (...comments: Comment[]) => postTogether(story, comments),
  });
}

type Comment = string | [body: string, by: string];

/** Several comments for the price of one job: only the last one's event arrives. Returns what Towpath then posted. */
async function postTogether(story: Story, comments: Comment[]) {
  const { faults } = story.stage.github;
  const before = (await story.comments()).at(-1)?.id;
  faults.holdEvents();
  for (const comment of comments)
    await story.post(...((typeof comment === "string" ? [comment] : comment) as [string]));
  faults.release((events) => events.slice(-1));
  await story.settled();
  return story.said(before);
}

/** An issue whose run has got as far as it can without a person. */
export async function started(options: SceneOptions = {}) {
  const story = await scene(options);
  await story.label();
  return story;
}

/** An agent step that writes one file. */
export const writes = (id: string, path = `${id}.md`, more: object = {}) => ({
  id,
  type: "prompt",
  prompt: "{{ inputs.spec }}",
  produces: [path],
  ...more,
});

export const gate = (id: string, more: object = {}) => ({ id, type: "gate", message: `Decide ${id}.`, ...more });

/** A shell step that waits until the test calls `release`. */
export function held(id: string, more: object = {}) {
  const folder = mkdtempSync(join(tmpdir(), "towpath-held-"));
  const script = `echo $$ >> ${folder}/begun; until [ -e ${folder}/released ]; do sleep 0.05; done; echo ${id} > ${id}.txt`;
  folders.push(folder);
  return {
    step: shell(id, script, more),
    /** The process of each attempt so far. */
    attempts: () => (existsSync(`${folder}/begun`) ? readFileSync(`${folder}/begun`, "utf8").trim().split("\n") : []),
    release: () => writeFileSync(`${folder}/released`, ""),
  };
}

export const shell = (id: string, run: string, more: object = {}) => ({ id, type: "shell", run, ...more });
