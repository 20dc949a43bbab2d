import { stripVTControlCharacters } from "node:util";
import { type Comparison, compareWithBase, summarise } from "../../steps/checks/compare.js";
import { limitKeptOutput } from "../../steps/checks/outcome.js";
import { type CommandResult, readCommandResult } from "../../steps/checks/read-output.js";
import { isRefusal } from "../client/api.js";
import type { Failure } from "../render/ci.js";
import { mask, type ThreadServices } from "../services.js";
import { readFailures } from "./read-ci.js";

type LogServices = Pick<ThreadServices, "api" | "secrets">;
type NamedLog = { name: string; log: string };

/** The failures past these have no log, and so count as the work's. */
const MAX_LOGS = 10;
const MAX_LOG_CHARACTERS = 2_000_000;

/** Sorts a commit's failed checks into those that the base's CI has too, and the rest. `log` has their logs. */
export async function compareCi(
  services: LogServices,
  failures: readonly Failure[],
  base: string | undefined,
): Promise<Comparison & { log: string }> {
  const logged = failures.slice(0, MAX_LOGS);
  const onBase = base === undefined ? [] : await readFailures(services.api, base);
  const shared = onBase.filter(({ name }) => logged.some((failure) => failure.name === name));
  const read = (some: readonly Failure[]): Promise<NamedLog[]> =>
    Promise.all(some.map(async (one) => ({ name: one.name, log: mask(services, await readLog(services, one)) })));
  const logs = await read(logged);
  const rest = failures.slice(MAX_LOGS).map(({ name }) => readCommandResult(name, "killed", ""));
  return {
    ...compareWithBase([...logs.map(readFailure), ...rest], summarise((await read(shared)).map(readFailure))),
    log: limitKeptOutput(logs.map(({ name, log }) => `===== ${name}\n${log}`).join("\n\n")),
  };
}

function readFailure({ name, log }: NamedLog): CommandResult {
  // A job skips its later steps after one has failed.
  return { ...readCommandResult(name, "exit 1", log), isCutShort: true };
}

async function readLog({ api: { octokit, repo } }: LogServices, failure: Failure): Promise<string> {
  let { log } = failure;
  try {
    if (failure.job)
      log = String((await octokit.actions.downloadJobLogsForWorkflowRun({ ...repo, job_id: failure.job })).data);
  } catch (error) {
    if (!isRefusal(error)) throw error;
  }
  // Before the first step that failed is the runner's set-up, and after the last error its clean-up.
  const start = log.lastIndexOf("##[group]Run ", log.indexOf("##[error]"));
  const end = log.includes("##[error]") ? log.indexOf("\n", log.lastIndexOf("##[error]")) : -1;
  const steps = log.slice(Math.max(start, 0), end < 0 ? undefined : end).slice(-MAX_LOG_CHARACTERS);
  return stripVTControlCharacters(steps.replace(/^\d{4}-\S+Z /gm, "").replace(/^##\[error\]/gm, ""));
}
