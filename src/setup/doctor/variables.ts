import { CONFIG_PATH } from "../../config/config.js";
import type { Connection } from "../connection.js";
import type { WorkingJob } from "../install/actions-files.js";
import { WORKING_PATH } from "../install/layout.js";
import { listProjectSecrets } from "../install/project-secrets.js";
import { type Diagnosis, failure, ok, warning } from "./finding.js";
import type { Project } from "./project.js";

const JOB_TOKEN = /\b(secrets\.GITHUB_TOKEN|github\.token)\b/i;

/** What the workflow file alone tells of `pass_env` and `secrets`. */
export function checkPassedVariables({ config, working }: Project): Diagnosis[] {
  const tokens = [...config.pass_env, ...listProjectSecrets(config)]
    .filter((name) => JOB_TOKEN.test(working.env[name] ?? ""))
    .map((name) =>
      failure(
        `${name} is the job's GitHub token, which no step may have.`,
        `Give it a secret of its own in ${WORKING_PATH}. For GitHub Packages, that is a token with only read:packages.`,
      ),
    );
  const plain = config.pass_env.flatMap((name) => {
    const value = working.env[name];
    if (value === undefined && !hasOwnEarlierStep(working))
      return failure(`No step before Towpath's can export ${name}.`, `Add one, or take it out of \`pass_env\`.`);
    if (!findSecretBehind(value) || JOB_TOKEN.test(value ?? "")) return [];
    return warning(
      `${name} is a secret, but \`pass_env\` does not mask it.`,
      `Move it to \`secrets\` in ${CONFIG_PATH}.`,
    );
  });
  return [...tokens, ...plain];
}

/** `stored` are the names of the secrets that GitHub holds for the job, in upper case. */
export function checkProjectSecret(
  name: string,
  working: WorkingJob,
  stored: ReadonlySet<string>,
  { fullName }: Pick<Connection, "fullName">,
): Diagnosis {
  const value = working.env[name];
  if (value === undefined) {
    const fix = "Run `towpath init`, which passes it, and commit the result.";
    if (stored.has(name.toUpperCase()) || !hasOwnEarlierStep(working))
      return failure(`The job is not given the secret ${name}.`, fix);
    return { status: "unknown", message: `The job has ${name} only if an earlier step exports it.`, fix };
  }
  const secret = findSecretBehind(value);
  if (secret === undefined || secret === "GITHUB_TOKEN" || stored.has(secret)) return ok(`The job is given ${name}.`);
  return failure(`The project needs the secret ${secret}.`, `gh secret set ${secret} --repo ${fullName}`);
}

/** The repository secret that a variable of the workflow file is set to. */
export function findSecretBehind(value = ""): string | undefined {
  return /\bsecrets\.(\w+)/.exec(value)?.[1]?.toUpperCase();
}

function hasOwnEarlierStep({ job, uses }: WorkingJob): boolean {
  const steps = job.steps ?? [];
  const earlier = steps.slice(
    0,
    steps.findIndex((step) => step.uses === uses),
  );
  return earlier.some((step) => !step.uses?.startsWith("actions/checkout@"));
}
