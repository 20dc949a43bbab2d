import { readFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { COMMITTER_VARIABLE, SIGNING_KEY_SECRET } from "../../config/committer.js";
import type { Config } from "../../config/config.js";
import { TIMER_FILE } from "../../github/client/workflow-files.js";
import { type ActionsFile, namePattern, plainCron, type WorkingJob, workingJobIn } from "./actions-files.js";
import type { Choices } from "./choices.js";
import type { JobParts } from "./ci/read-ci.js";
import { addPartsOfCi } from "./job-toolchains.js";
import { ACTION_FOLDER, JOB, PROTECTED_REF_PREFIX, RELAY_FILES, WORKING_FILE } from "./layout.js";
import { passProjectSecrets } from "./project-secrets.js";
import { type Path, YamlText } from "./yaml-text.js";

const APP_TRIGGERS = ["workflow_dispatch", "schedule"];

const APP_HEADER = `# The App reads the number here when a job has died.
run-name: "\${{ inputs.number && format('Towpath #{0}', inputs.number) || 'Towpath' }}"

# The App hears what people do, and dispatches this job.
`;

export interface WorkflowFileOptions {
  dist: string;
  choices: Choices;
  config: Config;
  ci: readonly ActionsFile[];
  fromCi?: JobParts;
}

/** The shipped workflow files, fitted to one project. Undefined stands for a file that it should not have. */
export function workflowFiles(fitting: WorkflowFileOptions): Map<string, string | undefined> {
  const shipped = (name: string): string => readFileSync(join(fitting.dist, "workflows", name), "utf8");
  return new Map([
    [WORKING_FILE, workingFile(shipped(WORKING_FILE), fitting)],
    ...RELAY_FILES.map((name) => [name, fitting.choices.app ? undefined : shipped(name)] as const),
    [TIMER_FILE, shipped(TIMER_FILE)],
  ]);
}

const ON_WORK_BRANCH = /startsWith\((github\.event\.\w+)\.head_branch, [^)]*\)/g;

function workingFile(shipped: string, { choices, config, ci, fromCi }: WorkflowFileOptions): string {
  const { file, job } = workingJobIn(shipped) as WorkingJob;
  const yaml = new YamlText(shipped);
  passProjectSecrets(yaml, config);
  const crons = new Set(Object.values(config.tasks).flatMap(({ schedule }) => (schedule ? plainCron(schedule) : [])));
  for (const cron of crons) {
    if (!file.crons.includes(cron)) yaml.append(["on", "schedule"], [`- cron: ${JSON.stringify(cron)}`]);
  }
  const step = [...JOB, "steps", job.steps?.findIndex(({ uses }) => uses === `./${ACTION_FOLDER}`) as number];
  fitStep(yaml, step, choices);
  if (fromCi) addPartsOfCi(yaml, step, fromCi);
  // The first step fetches the repository's copy of the action, and the files that name toolchains' versions.
  const checksOut = !choices.uses || Boolean(fromCi?.steps.length);
  if (!checksOut) yaml.replace([...JOB, "steps", 0], []);
  if (choices.app) fitToApp(yaml, file, checksOut);
  else {
    const names = new Set([...(file.triggers.get("workflow_run")?.workflows ?? []), ...ci.map(namePattern)]);
    yaml.replace(
      ["on", "workflow_run", "workflows"],
      ["workflows:", ...[...names].map((name) => `  - ${scalar(name)}`)],
    );
    // A review of a person's pull request then waits for CI, on a branch of any name.
    if (config.checks === "ci") yaml.text = yaml.text.replace(ON_WORK_BRANCH, "($& || $1.pull_requests[0].number)");
  }
  return yaml.text;
}

function fitStep(yaml: YamlText, step: Path, { uses, app, protectRuns, committer }: Choices): void {
  if (committer) {
    yaml.append(
      [...step, "env"],
      [
        `${SIGNING_KEY_SECRET}: \${{ secrets.${SIGNING_KEY_SECRET} }} # zizmor: ignore[secrets-outside-env]`,
        `${COMMITTER_VARIABLE}: ${scalar(committer)}`,
      ],
    );
  }
  if (app) {
    const prefix = protectRuns ? [`    ref-prefix: ${PROTECTED_REF_PREFIX}`] : [];
    yaml.follow([...step, "uses"], ["  with:", `    app-url: ${scalar(app.url)}`, ...prefix]);
  }
  if (uses) {
    const chosenTag = /@[0-9a-f]{40}$/.test(uses) ? "" : " # zizmor: ignore[unpinned-uses]";
    yaml.replace([...step, "uses"], [`- uses: ${uses}${chosenTag}`]);
  }
}

/** The App hears every event and dispatches this job, so any other trigger would start a second one. */
function fitToApp(yaml: YamlText, { triggers }: ActionsFile, checksOut: boolean): void {
  const kept = [...triggers.keys()].filter((event) => APP_TRIGGERS.includes(event));
  yaml.replace(["on"], ["on:", ...kept.flatMap((event) => yaml.lines(["on", event]).map((line) => `  ${line}`))]);
  yaml.text = yaml.text.replace(/(^#.*\n)+(?=on:)/m, () => APP_HEADER);
  const condition = yaml.lines([...JOB, "if"]).filter((line) => APP_TRIGGERS.some((event) => line.includes(event)));
  yaml.replace([...JOB, "if"], ["if: >-", ...condition]);
  yaml.text = yaml.text.replace(/(^ *#.*\n)+(?= *if:)/m, "");
  yaml.replace(
    [...JOB, "permissions"],
    [
      "permissions:",
      ...(checksOut ? ["  contents: read # check out the action"] : []),
      "  id-token: write # get a token from the App, which does all else",
    ],
  );
}

export function scalar(text: string | number): string {
  return stringify(text, { lineWidth: 0, blockQuote: false, doubleQuotedAsJSON: true }).trimEnd();
}
