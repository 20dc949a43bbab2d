import gt from "semver/functions/gt.js";
import manifest from "../../../package.json" with { type: "json" };
import { CONFIG_PATH } from "../../config/config.js";
import { TIMER_FILE } from "../../github/client/workflow-files.js";
import { STEP_TYPES } from "../../methods/step-registry.js";
import { loadBundle, projectIntegration } from "../../workflow/load.js";
import type { ProjectFiles } from "../../workflow/project-files.js";
import {
  type ActionsFile,
  type ActionsJob,
  namePattern,
  plainCron,
  projectCi,
  readActionsFile,
} from "../install/actions-files.js";
import {
  actionMarker,
  BASE_FOLDER,
  CONFLICT_ENDING,
  RELAY_FILE,
  RELAY_FILES,
  REVIEWS_FILE,
  WORKFLOWS,
  WORKING_FILE,
  WORKING_PATH,
} from "../install/layout.js";
import { keyNeeds } from "../install/secrets.js";
import { type Diagnosis, failure, fromProblem, unless, warning } from "./finding.js";
import type { Project } from "./project.js";

const INIT = "Run `towpath init`, and commit the result.";

export function checkInstallation({ where: { project }, working, config, record }: Project): Diagnosis[] {
  const { uses, file, appUrl } = working;
  const names = project.list(WORKFLOWS);
  const unscheduled = Object.entries(config.tasks).filter(
    ([, { schedule }]) => schedule && !file.crons.includes(plainCron(schedule)),
  );
  const heard = file.triggers.get("workflow_run")?.workflows ?? [];
  const unheard = appUrl ? [] : projectCi(project).filter((ci) => !heard.includes(namePattern(ci)));
  const doubled = [...file.triggers.keys()].filter((event) => !["workflow_dispatch", "schedule"].includes(event));
  return unless(
    [
      ...names
        .filter((name) => name.endsWith(CONFLICT_ENDING))
        .map((name) =>
          failure(
            `An upgrade waits in ${WORKFLOWS}/${name}.`,
            "Settle it and move it over the workflow file, or delete it.",
          ),
        ),
      uses.startsWith("./") &&
        project.read(actionMarker(uses)) === undefined &&
        failure(`There is no action in ${uses}.`, INIT),
      record &&
        gt(manifest.version, record.version) &&
        warning(`The project has Towpath ${record.version}, and this is ${manifest.version}.`, INIT),
      !appUrl && findRelayFault(project, heard),
      !names.includes(TIMER_FILE) &&
        warning(`Without ${TIMER_FILE}, a run that waits for a limit may wait until the daily sweep.`, INIT),
      appUrl !== undefined &&
        doubled.length > 0 &&
        warning(
          `With the App, ${doubled.join(", ")} would start a second job.`,
          `Remove them from \`on:\` in ${WORKING_PATH}.`,
        ),
      ...unscheduled.map(([name]) => failure(`${WORKING_PATH} lacks the schedule of the task "${name}".`, INIT)),
      ...unheard.map(({ name }) => warning(`Towpath would not hear when "${name}" fails.`, INIT)),
    ],
    `The job runs ${uses}${appUrl ? `, through the App at ${appUrl}` : ""}.`,
  );
}

function findRelayFault(project: ProjectFiles, heard: readonly string[]): Diagnosis | false {
  const [relay, reviews] = RELAY_FILES.map((name) => readActionsFile(name, project.read(`${WORKFLOWS}/${name}`)));
  if (!relay) return failure(`Without ${RELAY_FILE}, pushes and reviews go unheard.`, INIT);
  if (relay.triggers.has("pull_request_review")) {
    const fix = `${INIT} If that keeps your ${RELAY_FILE}, copy the one in ${BASE_FOLDER} over it.`;
    return warning(`With this older ${RELAY_FILE}, every push and review on any pull request bills two jobs.`, fix);
  }
  if (!reviews) return failure(`Without ${REVIEWS_FILE}, ${RELAY_FILE} cannot run.`, INIT);
  return (
    [relay, reviews].some(({ name }) => !heard.includes(name)) &&
    failure(
      `${WORKING_PATH} is older than the relays, so pushes and reviews go unheard.`,
      `Take its \`workflow_run\` and the job's \`if\` from ${BASE_FOLDER}/${WORKING_FILE}.`,
    )
  );
}

/** Throws a ProblemError for an agent that does not exist. */
export function checkWorkflows({ config, where }: Project): Diagnosis[] {
  keyNeeds(config, projectIntegration(where.project));
  const ids = new Set([config.workflow, ...Object.values(config.tasks).flatMap(({ workflow }) => workflow ?? [])]);
  const missing = Object.entries(config.packages).filter(([, { root }]) => where.project.list(root).length === 0);
  return unless(
    [
      ...[...ids]
        .map((id) => loadBundle({ id }, where, STEP_TYPES))
        .map((loaded) => "problem" in loaded && fromProblem(loaded.problem)),
      ...missing.map(([name, { root }]) =>
        failure(`The package "${name}" has no folder ${root}.`, `Correct its \`root\` in ${CONFIG_PATH}.`),
      ),
    ],
    `${CONFIG_PATH} is valid, and so is what it starts: ${[...ids].join(", ")}.`,
  );
}

const WITHOUT_APP = [
  "actions: write",
  "contents: write",
  "issues: write",
  "pull-requests: write",
  "statuses: write",
  "checks: read",
];

export function checkPermissions({ working: { file, job, appUrl, uses } }: Project): Diagnosis[] {
  const given = job.permissions ?? file.permissions;
  const needed = appUrl ? ["id-token: write", ...(uses.startsWith("./") ? ["contents: read"] : [])] : WITHOUT_APP;
  const fix = (lines: string[]): string =>
    `Under the job's \`permissions:\` in ${WORKING_PATH}, list ${lines.join(", ")}.`;
  if (given === "write-all") return [warning("The job has every permission.", fix(needed))];
  const missing = needed.filter((line) => {
    const [scope = "", level] = line.split(": ");
    return typeof given !== "object" || ![level, "write"].includes(given[scope]);
  });
  return unless(
    [missing.length > 0 && failure("The job lacks permissions.", fix(missing))],
    "The job has the permissions that it needs.",
  );
}

export function checkRunner({ config, working: { job } }: Project): Diagnosis[] {
  if (!config.sandbox)
    return [
      warning(
        "The sandbox is off, so agents and tests can read the job's secrets.",
        `Remove \`sandbox: false\` from ${CONFIG_PATH}.`,
      ),
    ];
  const runner = JSON.stringify(job["runs-on"]) ?? "";
  const hosted = `Use \`runs-on: ubuntu-latest\`, without \`container:\`, in ${WORKING_PATH}.`;
  const low = config.network.ports.filter((port) => port < 1024);
  return unless(
    [
      /windows|macos/i.test(runner)
        ? failure(`The sandbox needs Linux, and the job runs on ${runner}.`, hosted)
        : job.container !== undefined || runner.includes("ubuntu-slim")
          ? failure("The sandbox cannot start in a job's container.", hosted)
          : !/^\[?"ubuntu-[\w.-]+"\]?$/.test(runner) && {
              status: "unknown",
              message: `Whether ${runner} allows the sandbox cannot be seen from here.`,
              fix: "It needs Linux, user namespaces, and bubblewrap or passwordless sudo. Run `towpath doctor` there.",
            },
      low.length > 0 &&
        failure(`The sandbox cannot forward port ${low.join(", ")}.`, "Publish the service on a port from 1024 up."),
    ],
    `The job runs on ${runner}, where Towpath installs the sandbox and tries it before the first step.`,
  );
}

/** An agent's code runs in the project's own CI before anyone has reviewed it. */
export function checkExposure({ where, working }: Project): Diagnosis[] {
  const when = working.appUrl ? "as soon as Towpath pushes" : "once someone approves the run";
  const faults = projectCi(where.project).flatMap((file) =>
    Object.entries(file.jobs).map(([id, job]): Diagnosis | false => {
      const exposed = exposedBy(file, job);
      if (exposed.length > 0 && job.environment !== undefined) {
        return {
          status: "unknown",
          message: `The job "${id}" in ${file.path} has ${exposed.join(", ")}, behind an environment.`,
          fix: "Under Settings > Environments, see that it has required reviewers, and that the secrets are its own.",
        };
      }
      return (
        exposed.length > 0 &&
        warning(
          `The job "${id}" in ${file.path} gives ${exposed.join(", ")} to an agent's unreviewed code, ${when}.`,
          "Move the secrets to an environment that needs a review. If the job checks nothing, you can instead give it " +
            `\`if: \${{ !startsWith(github.head_ref || github.ref_name, 'towpath/') }}\`. ` +
            "GitHub counts a skipped job as passed, even a required one.",
        )
      );
    }),
  );
  return unless(faults, "The project's own CI gives no secret to a work branch.");
}

function exposedBy(file: ActionsFile, job: ActionsJob): string[] {
  const keepsAway = /!\s*startsWith\([^)]*'(refs\/heads\/)?towpath\/'\)|^(\$\{\{)?[^|]*github\.ref(_name)? == '[^|]*$/;
  if (keepsAway.test(String(job.if))) return [];
  const named = [...JSON.stringify([file.env, job]).matchAll(/\bsecrets(?:\.|\[')(\w+)/g)].map(
    ([, name]) => name as string,
  );
  const given = job.permissions ?? file.permissions;
  const writes = given === "write-all" || (typeof given === "object" && given.contents === "write");
  return [
    ...new Set(named.filter((name) => name.toUpperCase() !== "GITHUB_TOKEN")),
    ...(job.secrets === "inherit" ? ["every secret"] : []),
    ...(writes ? ["a token that can push"] : []),
    ...(typeof given === "object" && given["id-token"] === "write" ? ["an OIDC token"] : []),
  ];
}
