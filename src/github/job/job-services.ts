import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Clock } from "../../retry.js";
import { createAgents } from "../../runtime/agents/agents.js";
import { secretsIn } from "../../runtime/agents/keys.js";
import type { Env } from "../../runtime/git/git.js";
import { Remote } from "../../runtime/git/remote.js";
import { signingSecretsIn } from "../../runtime/git/signing-git.js";
import { folderProject } from "../../runtime/journal/folder-project.js";
import { createDirectBox } from "../../runtime/process/direct-box.js";
import { createSandbox } from "../../runtime/sandbox/sandbox.js";
import { KnownSecrets } from "../../runtime/secrets/known-secrets.js";
import { ProjectVariables } from "../../runtime/secrets/project-variables.js";
import { MIN_SECRET_LENGTH } from "../../runtime/secrets/secret-forms.js";
import { COMMAND_FOLDERS } from "../../steps/agent/command-file.js";
import { createApi } from "../client/api.js";
import { ACTIONS_FOLDER, NO_TOOLCHAINS_VARIABLE } from "../client/workflow-files.js";
import { mask, type Services } from "../services.js";
import { logLine } from "./job-log.js";
import { findVariableProblem, refuseAllPrograms } from "./variable-problem.js";

/** Who the job is on GitHub. */
export interface Credentials extends Pick<Services, "bot" | "app"> {
  token(): string;
  /** One list for the whole job, which grows as tokens are renewed. */
  secrets: string[];
}

export function jobCredentials(token: string): Credentials {
  return { token: () => token, secrets: [token], bot: "github-actions[bot]" };
}

export interface JobSettings {
  env: Env;
  credentials: Credentials;
  refPrefix: string;
  jobMinutes: number;
  defaultBranch: string;
  catalogFolder: string;
  signal: AbortSignal;
}

const CLOCK: Clock = {
  now: () => new Date(),
  sleep: (milliseconds, signal) => sleep(milliseconds, undefined, { signal }).catch(() => undefined),
};

/** With `sandbox: false` a program could still find the job's secrets, but it is not handed them. */
const HANDED_ON = /^(PATH|HOME|LANG|LC_\w+|TZ|TMPDIR|CI|\w+_HOME|GOROOT)$/;

export function jobServices(settings: JobSettings): Services {
  const { env, signal, refPrefix } = settings;
  const { token, secrets, bot, app } = settings.credentials;
  const required = (name: string): string =>
    env[name] ?? fail(`${name} is not set. Towpath's action runs only in GitHub Actions.`);
  const fullName = required("GITHUB_REPOSITORY");
  const url = `${required("GITHUB_SERVER_URL")}/${fullName}`;
  const scratch = mkdtempSync(join(env.RUNNER_TEMP ?? tmpdir(), "towpath-"));
  secrets.push(...[...secretsIn(env), ...signingSecretsIn(env)].filter((secret) => secret.length >= MIN_SECRET_LENGTH));
  const log = (line: string): void => logLine(mask({ secrets }, line));
  const known = new KnownSecrets(secrets);
  const startedAt = new Date();
  const rulePaths = [".specify", ACTIONS_FOLDER, ...COMMAND_FOLDERS];
  return {
    api: createApi({
      token,
      fullName,
      apiUrl: required("GITHUB_API_URL"),
      graphqlUrl: required("GITHUB_GRAPHQL_URL"),
      clock: CLOCK,
      log,
    }),
    repository: new Remote({ url: `${url}.git`, token, scratch, env, clock: CLOCK, rulePaths, refPrefix }),
    clock: CLOCK,
    pollMs: Number(env.TOWPATH_TEST_POLL_MS) || undefined,
    job: {
      runId: Number(required("GITHUB_RUN_ID")),
      attempt: Number(env.GITHUB_RUN_ATTEMPT ?? 1),
      startedAt,
      endsAt: new Date(startedAt.getTime() + settings.jobMinutes * 60_000),
      lacksToolchains: env[NO_TOOLCHAINS_VARIABLE] === "true",
      signal,
    },
    url,
    defaultBranch: settings.defaultBranch,
    refPrefix,
    workflowFile: /([^/@]+)@/.exec(env.GITHUB_WORKFLOW_REF ?? "")?.[1] ?? "towpath.yml",
    bot,
    app,
    catalog: { files: folderProject(settings.catalogFolder), folder: settings.catalogFolder },
    secrets,
    sessionKey: env.TOWPATH_SESSION_KEY || undefined,
    readSecret: (name) => env[name]?.trim() || undefined,
    tools(config) {
      const own = mkdtempSync(join(scratch, "tools-"));
      const bare = config.sandbox
        ? createSandbox({ env, scratch: own, network: config.network, log })
        : createDirectBox({ env: Object.fromEntries(Object.entries(env).filter(([name]) => HANDED_ON.test(name))) });
      const variables = new ProjectVariables(config, env, known);
      // With the App, the action's `token` is unused, but it is a token all the same.
      const problem = findVariableProblem(config, env, [...known.listOwn(), env.INPUT_TOKEN || []].flat());
      const box = problem ? refuseAllPrograms(bare, problem) : bare;
      const toolCache = env.RUNNER_TOOL_CACHE ?? join(scratch, "tool-cache");
      const agents = createAgents({
        box: variables.applyTo(box, "agents"),
        env,
        config,
        scratch: own,
        toolCache,
        mode: "runner",
        log,
      });
      return { box: variables.applyTo(box), agents, variables, scratch: mkdtempSync(join(own, "folders-")) };
    },
    log,
  };
}

function fail(message: string): never {
  throw new Error(message);
}
