import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { answerDoorbell, doorbellOf } from "../src/github/doorbell.js";
import { mask } from "../src/github/services.js";
import { ProblemError } from "../src/problem.js";
import { failJob } from "../src/runner/job-log.js";
import { jobServices } from "../src/runner/job-services.js";

const { env } = process;
const payload = JSON.parse(readFileSync(env.GITHUB_EVENT_PATH ?? "", "utf8"));
const input = (name: string): string => env[`INPUT_${name.toUpperCase()}`]?.trim() ?? "";
const stop = new AbortController();
// A cancelled job has ten seconds, which is enough to end the step and save.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => stop.abort());

const jobMinutes = Number(input("job-minutes"));
if (input("token") === "" || !input("ref-prefix").startsWith("refs/") || !(jobMinutes > 0)) {
  failJob(
    "The action needs a `token`, a `ref-prefix` that starts with refs/, and `job-minutes` above 0. Leave them out for the defaults.",
  );
  process.exit();
}

const services = jobServices({
  env,
  token: input("token"),
  refPrefix: input("ref-prefix").replace(/\/+$/, ""),
  jobMinutes,
  defaultBranch: payload.repository?.default_branch ?? env.GITHUB_REF_NAME,
  catalogFolder: fileURLToPath(new URL("catalog", import.meta.url)),
  signal: stop.signal,
});

try {
  if (env.GITHUB_REF !== `refs/heads/${services.defaultBranch}`) {
    const message = `This job runs from ${env.GITHUB_REF}. Towpath works only from the default branch.`;
    throw new ProblemError({
      code: "job.wrong-ref",
      message,
      next: "Use the workflow files that `towpath init` installs.",
    });
  }
  await answerDoorbell(services, doorbellOf(env.GITHUB_EVENT_NAME ?? "", payload));
} catch (error) {
  const {
    message,
    next = "",
    detail = "",
  } = error instanceof ProblemError ? error.problem : { message: (error as Error).stack };
  failJob(mask(services, `${message} ${next}\n${detail}`.trim()));
}
