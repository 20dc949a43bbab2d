import { CONFIG_PATH, type Config } from "../../config/config.js";
import { ProblemError } from "../../problem.js";
import type { Environment } from "../process/paths.js";
import type { Adapter } from "./adapter.js";
import { secretValue } from "./keys.js";
import type { ModelApi } from "./model-apis.js";

export type Credential = { secret: string; value: string } & (
  | { kind: "proxied"; api: ModelApi; baseUrl: URL }
  | { kind: "exposed"; hosts: readonly string[] }
);

/** The secret that an agent runs on in a job. */
export function credentialFor(
  adapter: Adapter,
  model: string | undefined,
  env: Environment,
  config: Config,
): Credential {
  const { exposedLogin, name, title } = adapter;
  const login = exposedLogin && secretValue(env, exposedLogin.secret);
  if (login && config.accept_exposed_login.includes(name)) return { kind: "exposed", ...exposedLogin, value: login };

  const apis = adapter.apis(model);
  for (const api of apis) {
    const value = secretValue(env, api.secret);
    if (value)
      return { kind: "proxied", secret: api.secret, value: checked(api, value), api, baseUrl: baseUrlOf(api, env) };
  }
  const [first] = apis;
  if (!first) {
    const vendors = adapter.apis(undefined).map(({ vendor }) => `\`${vendor}/\``);
    throw new ProblemError({
      code: "agent.model",
      message: `Towpath cannot tell which key ${title} needs for the model "${model}".`,
      next: `Begin the model's name with one of ${vendors.join(", ")}.`,
    });
  }
  const secrets = apis.map(({ secret }) => secret).join(" or ");
  if (login) {
    throw new ProblemError({
      code: "agent.login-exposed",
      message: `${title} would have to hold ${exposedLogin.secret} itself, where the commands that it runs can read it.`,
      next: `Set ${secrets} instead, or accept that with \`accept_exposed_login: [${name}]\` in ${CONFIG_PATH}.`,
    });
  }
  throw new ProblemError({
    code: "agent.key-missing",
    message: `${title} needs the secret ${secrets}, which this job does not have.`,
    next:
      `Add ${first.secret} under Settings > Secrets and variables > Actions, and check that the workflow file passes ` +
      "it to Towpath under `env:`.",
  });
}

function checked({ secret }: ModelApi, value: string): string {
  if (/^[ -~]+$/.test(value)) return value;
  throw new ProblemError({
    code: "agent.key-rejected",
    message: `The secret ${secret} holds a line break or another character that no key has.`,
    next: `Set ${secret} again, to the key alone.`,
  });
}

function baseUrlOf({ baseUrl, baseUrlVariable }: ModelApi, env: Environment): URL {
  const text = env[baseUrlVariable]?.trim() || baseUrl;
  if (/^https?:\/\//i.test(text) && URL.canParse(text)) return new URL(text);
  throw new ProblemError({
    code: "agent.base-url",
    message: `${baseUrlVariable} is not an http or https URL.`,
    next: `Set it to an address such as ${baseUrl}, or remove it.`,
  });
}
