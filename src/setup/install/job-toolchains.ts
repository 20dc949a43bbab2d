import { posix } from "node:path";
import { stringify } from "yaml";
import { NO_TOOLCHAINS_VARIABLE } from "../../github/client/workflow-files.js";
import { pathInside } from "../../workflow/project-files.js";
import type { JobParts } from "./ci/read-ci.js";
import { ACTION_FOLDER, JOB } from "./layout.js";
import type { Path, YamlText } from "./yaml-text.js";

/** The events that ask for no step. Should their job find one due all the same, it starts a successor. */
const RUNS_NO_STEP = `(${[
  "github.event_name == 'schedule'",
  "github.event.inputs.number == 'queue'",
  "github.event.workflow_run.event == 'merge_group'",
  `contains(fromJSON('["/help","/status","/towpath help","/towpath status"]'), github.event.comment.body)`,
].join(" || ")})`;

/** Gives the job the toolchain steps and services of the project's CI. `actionStep` is the step that runs Towpath. */
export function addPartsOfCi(yaml: YamlText, actionStep: Path, { steps, services }: JobParts): void {
  const toLines = (value: object): string[] =>
    stringify(value, { lineWidth: 0, aliasDuplicateObjects: false }).trimEnd().split("\n");
  const containers = Object.entries(services).map(([name, service]) => [
    name,
    // GitHub starts no service whose image is empty.
    { ...service, image: `\${{ !${RUNS_NO_STEP} && '${service.image.replaceAll("'", "''")}' || '' }}` },
  ]);
  if (containers.length + steps.length === 0) return;
  // Not at the end of the list, where users add their own lines and an upgrade would conflict with them.
  yaml.follow([...actionStep, "env", "ANTHROPIC_API_KEY"], [`${NO_TOOLCHAINS_VARIABLE}: \${{ ${RUNS_NO_STEP} }}`]);
  if (containers.length > 0) yaml.follow([...JOB, "cache-mode"], toLines({ services: Object.fromEntries(containers) }));
  if (steps.length === 0) return;
  const checkout = [...JOB, "steps", 0];
  yaml.follow(checkout, [
    "# From the project's CI. These run outside the sandbox, on the default branch.",
    ...toLines(steps.map((step) => ({ ...step, if: `\${{ !${RUNS_NO_STEP} }}` }))),
  ]);
  // A sparse checkout has the files at the top in any case.
  const folders = steps
    .flatMap((step) => Object.entries("uses" in step ? (step.with ?? {}) : {}))
    .flatMap(([key, path]) => (/[-_]file$/.test(key) ? posix.dirname(path) : key === "working-directory" ? path : []))
    .flatMap((folder) => pathInside(folder) ?? [])
    .filter((folder) => !/^\.\/?$/.test(folder));
  if (folders.length === 0) return;
  const listed = [...new Set([ACTION_FOLDER, ...folders])].join("\n");
  yaml.replace([...checkout, "with", "sparse-checkout"], toLines({ "sparse-checkout": `${listed}\n` }));
}
