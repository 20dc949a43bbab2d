import { CONFIG_PATH, type Config } from "../../config/config.js";
import { type Problem, ProblemError } from "../../problem.js";
import type { Box } from "../../runtime/process/box.js";
import type { Environment } from "../../runtime/process/paths.js";
import { MIN_SECRET_LENGTH } from "../../runtime/secrets/secret-forms.js";

/** Why the job cannot give steps what `pass_env` and `secrets` name. `own` are its tokens and model keys. */
export function findVariableProblem(config: Config, env: Environment, own: readonly string[]): Problem | undefined {
  const { pass_env: plain, secrets } = config;
  const named = [secrets.setup, secrets.test, secrets.submodules ?? []].flat();
  const isSet = (name: string): boolean => typeof env[name] === "string";
  const read = (name: string): string => (isSet(name) ? String(env[name]).trim() : "");

  const missing = named.filter((name) => read(name) === "");
  if (missing.length > 0) {
    const unpassed = missing.some((name) => !isSet(name));
    const store = `Store ${missing.length > 1 ? "each" : "it"} as a repository secret (\`gh secret set ${missing[0]}\`)`;
    return {
      code: "secret.missing",
      message: `The configuration names ${listNames(missing)} under \`secrets\`, which this job does not have.`,
      next: unpassed
        ? `${store}. Then run \`towpath init\`, which passes it to the job, and commit the result.`
        : `${store}.`,
    };
  }
  const unset = plain.filter((name) => !isSet(name));
  if (unset.length > 0) {
    return {
      code: "env.missing",
      message: `The configuration names ${listNames(unset)} under \`pass_env\`, which this job does not have.`,
      next: `Export it in a step before Towpath's in the workflow file, or take it out of ${CONFIG_PATH}.`,
    };
  }
  const forbidden = [...named, ...plain].filter((name) => own.some((secret) => read(name).includes(secret)));
  if (forbidden.length > 0) {
    return {
      code: "secret.forbidden",
      message: `${listNames(forbidden)} would give steps the job's GitHub token, a model key or a key of Towpath's.`,
      next: "Give it a value of its own. For GitHub Packages, that is a token with only `read:packages`.",
    };
  }
  const short = named.filter((name) => read(name).length < MIN_SECRET_LENGTH);
  if (short.length > 0) {
    return {
      code: "secret.too-short",
      message: `${listNames(short)} cannot be masked, since that takes ${MIN_SECRET_LENGTH} characters or more.`,
      next: `Use a longer value. If it is no secret, as a user's name is not, move it to \`env\` in ${CONFIG_PATH}.`,
    };
  }
  for (const name of [secrets.setup, secrets.submodules ?? []].flat()) {
    const copy = [...secrets.test, ...plain].find((other) => read(other).includes(read(name)));
    if (copy === undefined) continue;
    return {
      code: "secret.forbidden",
      message: `\`${copy}\` holds the ${name === secrets.submodules ? "submodules'" : "set-up"} secret \`${name}\`, and would give it to agents.`,
      next: `Give it a value of its own, or move it under \`secrets.setup\` in ${CONFIG_PATH}.`,
    };
  }
  return undefined;
}

/** Every step prepares its box first, so the run stops before an agent is called. */
export function refuseAllPrograms(box: Box, problem: Problem): Box {
  const refuse = (): Promise<never> => Promise.reject(new ProblemError(problem));
  return { ...box, prepare: refuse, run: refuse, shell: refuse };
}

function listNames(names: readonly string[]): string {
  return names.map((name) => `\`${name}\``).join(", ");
}
