import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { getInput, setFailed } from "@actions/core";
import { type Credentials, jobCredentials, jobServices } from "../src/github/job/job-services.js";
import { handleTrigger, triggerOf } from "../src/github/job/trigger.js";
import { mask } from "../src/github/services.js";
import { ProblemError } from "../src/problem.js";

const { env } = process;
const payload = JSON.parse(readFileSync(env.GITHUB_EVENT_PATH ?? "", "utf8"));
const stop = new AbortController();
// A cancelled job has ten seconds, which is enough to end the step and save.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => stop.abort());

async function credentials(): Promise<Credentials> {
  const appUrl = getInput("app-url").replace(/\/+$/, "");
  if (appUrl === "") return jobCredentials(getInput("token"));
  const [{ appCredentials }, { getIDToken }] = await Promise.all([
    import("../src/github/job/app-credentials.js"),
    import("./id-token.js"),
  ]);
  return appCredentials(appUrl, getIDToken);
}

let secrets: readonly string[] = [];
try {
  const jobMinutes = Number(getInput("job-minutes"));
  const refPrefix = getInput("ref-prefix").replace(/\/+$/, "");
  const defaultBranch = payload.repository?.default_branch ?? env.GITHUB_REF_NAME;
  if (getInput("token") === "" || !refPrefix.startsWith("refs/") || !(jobMinutes > 0)) {
    const message = "The action needs a `token`, a `ref-prefix` that starts with refs/, and `job-minutes` above 0.";
    throw new ProblemError({ code: "job.bad-input", message, next: "Leave them out for the defaults." });
  }
  if (env.GITHUB_REF !== `refs/heads/${defaultBranch}`) {
    const message = `This job runs from ${env.GITHUB_REF}. Towpath works only from the default branch.`;
    const next = "Use the workflow files that `towpath init` installs.";
    throw new ProblemError({ code: "job.wrong-ref", message, next });
  }
  const services = jobServices({
    env,
    credentials: await credentials(),
    refPrefix,
    jobMinutes,
    defaultBranch,
    catalogFolder: fileURLToPath(new URL("catalog", import.meta.url)),
    signal: stop.signal,
  });
  secrets = services.secrets;
  await handleTrigger(services, triggerOf(env.GITHUB_EVENT_NAME ?? "", payload));
} catch (error) {
  const {
    message,
    next = "",
    detail = "",
  } = error instanceof ProblemError ? error.problem : { message: (error as Error).stack };
  setFailed(mask({ secrets }, `${message} ${next}\n${detail}`.trim()));
}
