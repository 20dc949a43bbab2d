import { posix } from "node:path";
import { split } from "shlex";
import * as z from "zod/mini";
import { HANDLES, type Handle } from "../workflow/handles.js";
import { EFFORTS } from "./config.js";
import { findNameFault, findPassedNameFault, findSecretNameFault } from "./variable-names.js";

const text = z.string("text");
const filled = text.check(z.regex(/\S/, "text"));
const flag = z.boolean("true or false");
const positive = z.number("a number above 0").check(z.positive("a number above 0"));
const notNegative = z.number("0 or more").check(z.nonnegative("0 or more"));
const count = z.int("a whole number of at least 1").check(z.positive("a whole number of at least 1"));
const PORT = "a port from 1 to 65535";
const port = z.int(PORT).check(z.minimum(1, PORT), z.maximum(65535, PORT));
const HOST = "a host name without a scheme or a path, such as example.com or *.example.com";
const host = z.string(HOST).check(z.regex(/^(\*|(\*\.)?[\w.-]+)(:\d+)?$/, HOST));

function key<T extends z.ZodMiniType>(type: T, description: string): z.ZodMiniOptional<T> {
  return z.optional(type).check(z.describe(description));
}

function section<Shape extends z.core.$ZodLooseShape>(
  shape: Shape,
  expects = "a mapping",
): z.ZodMiniObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    // The reader suggests one of these keys.
    error: ({ code }) => (code === "unrecognized_keys" ? Object.keys(shape).join(" ") : expects),
  });
}

function named<T extends z.ZodMiniType>(type: T): z.ZodMiniRecord<z.ZodMiniString<string>, T> {
  return z.record(z.string(), type, "a mapping");
}

/** One item may stand for a list of one. */
function list<T>(item: z.ZodMiniType<T>): z.ZodMiniType<T[]> {
  return z.pipe(
    z.union([item, z.array(item)]),
    z.transform((given) => (Array.isArray(given) ? given : [given])),
  );
}

function handles({ pattern, expects }: Handle): z.ZodMiniType<string[]> {
  const withoutAt = z.overwrite((handle: string) => handle.replace("@", ""));
  return list(z.string(expects).check(z.regex(pattern, expects), withoutAt));
}

const choice = {
  agent: key(filled, "The coding agent."),
  model: key(filled, "Its model."),
  effort: key(z.enum(EFFORTS, `one of ${EFFORTS.join(", ")}`), "How much the model reasons before it answers."),
};
const inputs = key(
  named(z.union([z.string("text, a number, true or false"), z.number(), z.boolean()])),
  "Values for the workflow's inputs.",
);

const gates = key(
  named(
    section({
      role: key(
        z.enum(["write", "maintain", "admin"], "write, maintain or admin"),
        "The least role in the repository.",
      ),
      users: key(handles(HANDLES.user), "People who may decide."),
      teams: key(handles(HANDLES.team), "Teams whose members may decide."),
      count: key(count, "How many must approve."),
      starter: key(flag, "Whether the person who started the run may decide."),
      reviewers: key(handles(HANDLES.reviewer), "Users and teams whose review is requested."),
    }),
  ),
  "Who decides each gate, by its id. * is every gate.",
);

const commandLine = z.pipe(
  z.union([filled, z.array(text)]),
  z.transform((given, { issues }) => {
    try {
      return typeof given === "string" ? split(given) : given;
    } catch {
      issues.push({ code: "custom", input: given, message: "a command line with its quotes closed" });
      return [];
    }
  }),
);

const agent = section({
  use: key(filled, "Another agent that stands in for this name."),
  model: choice.model,
  effort: choice.effort,
  command: key(commandLine, "The program and its arguments."),
  api: key(filled, "The model API that the agent calls."),
});

function variableName(findFault: (name: string) => string | undefined): z.ZodMiniString<string> {
  return z.string("a variable's name").check((payload) => {
    const message = findFault(payload.value);
    if (message) payload.issues.push({ code: "custom", input: payload.value, message });
  });
}

/** Linux refuses to start a program with a variable of 128 KiB, and a character may take three bytes. */
const MAX_VALUE_LENGTH = 32_000;
const PLAIN = "plain text, since ${{ }} means nothing in this file (see `secrets` and `pass_env`)";

const variableValue = z.pipe(
  z.pipe(z.union([z.string("text, a number, true or false"), z.number(), z.boolean()]), z.transform(String)),
  z.string().check(
    z.maxLength(MAX_VALUE_LENGTH, `at most ${MAX_VALUE_LENGTH} characters`),
    z.refine((value) => !value.includes("\0"), "text without a NUL character"),
    z.refine((value) => !value.includes("${{"), PLAIN),
  ),
);

const variables = z.record(variableName(findNameFault), variableValue, "a mapping, such as { NODE_ENV: test }");
const secretNames = list(variableName(findSecretNameFault));

const CRON = "a cron line of five fields, such as '0 6 * * 1'";

const task = section({
  workflow: key(filled, "The workflow to run."),
  title: filled.check(z.describe("The title of the issue that is opened.")),
  body: z._default(text, "").check(z.describe("The issue's text.")),
  inputs,
  schedule: key(
    z.string(CRON).check(z.regex(/^\s*\S+(\s+\S+){4}\s*$/, CRON)),
    "A cron line that the Actions workflow file also lists.",
  ),
});

const FOLDER = "a folder inside the repository, such as packages/web";

const monorepoPackage = section({
  root: z.string(FOLDER).check(
    z.regex(/^(?![/-]|(.*\/)?\.\.(\/|$))[^\\*?[\]{}()!|\n]+$/, FOLDER),
    z.overwrite((root: string) => posix.normalize(root).replace(/\/$/, "")),
    z.describe("Its folder."),
  ),
  label: key(filled, "The label that chooses it. Without this, its name."),
  setup: key(list(text), "Commands that run in its folder, after the repository's own."),
  test: key(text, "The command that runs its tests, in its folder."),
  env: key(variables, "Variables that are laid over the repository's own."),
  gates,
});

/** `.github/towpath.yml`. Each message completes "must be …". */
export const configSchema = section({
  ...choice,
  workflow: key(filled, "What the plain towpath label starts."),
  base: key(filled, "The branch that new runs start from and merge into. Rules still come from the default branch."),
  agents: key(named(agent), "Agents of your own, and settings for the built-in ones."),
  roles: key(named(section(choice)), "The agent and model for steps with each role."),
  workflows: key(
    named(
      section({ ...choice, inputs, steps: key(named(section(choice)), "The agent and model for each step."), gates }),
    ),
    "Settings for each workflow, by its id.",
  ),
  gates,
  tasks: key(named(task), "Work that is started by name or on a schedule."),
  packages: key(named(monorepoPackage), "The parts of a monorepo, each chosen by a label."),
  setup: key(list(text), "Commands that prepare the project before agents and tests run."),
  test: key(text, "The command that runs the project's tests."),
  checks: key(
    z.enum(["test", "ci"], "test or ci"),
    "What checks a change on GitHub: the test command, or the project's own CI, for tests that need Docker.",
  ),
  env: key(variables, "Plain variables for set-up, shell steps, tests and agents."),
  pass_env: key(list(variableName(findPassedNameFault)), "Plain variables of the job, such as earlier steps export."),
  secrets: key(
    section(
      {
        setup: key(secretNames, "Secrets for set-up on the base branch alone, such as a registry's token."),
        test: key(secretNames, "Secrets that tests need. Agents and their code can read them."),
        submodules: key(
          variableName(findSecretNameFault),
          "A token that can read private submodules on this GitHub. No step gets it.",
        ),
      },
      "a mapping, such as { setup: [NPM_TOKEN] }",
    ),
    "The job's secrets that the project needs, by name.",
  ),
  checkout: key(
    section({
      submodules: key(flag, "False leaves submodules empty."),
      lfs: key(flag, "False leaves pointers in place of the files that are in Git LFS."),
    }),
    "What a job fetches beside the repository's own files.",
  ),
  sandbox: key(flag, "False runs agents and project code without the sandbox."),
  network: key(
    section({
      hosts: key(list(host), "More hosts that may be reached."),
      ports: key(list(port), "Local ports that may be reached."),
    }),
    "What the sandbox may reach.",
  ),
  accept_exposed_login: key(list(filled), "Agents whose log-in cannot be proxied, and may hold it themselves."),
  budget: key(
    section({
      cost: key(positive, "US dollars."),
      calls: key(count, "Agent calls."),
      minutes: key(positive, "Minutes of work."),
    }),
    "What one run may spend before it pauses.",
  ),
  limits: key(
    section({
      runs: key(count, "Runs at work at one time. Others wait in order."),
      daily_cost: key(positive, "US dollars a day, in UTC, after which no agent is started."),
    }),
    "Caps on all of the repository's runs on GitHub together.",
  ),
  idle_minutes: key(positive, "An agent that prints nothing for this long is ended."),
  require_prefix: key(flag, "Only /towpath <command> is a command."),
  trusted_apps: key(list(filled), "GitHub Apps that may start a run by adding a label, by the name in their address."),
  merge: key(
    z.enum(["never", "when-green", "auto"], "never, when-green or auto"),
    "Merge a pull request that has passed once its CI is green, or turn on GitHub's auto-merge for it.",
  ),
  merge_method: key(z.enum(["merge", "squash", "rebase"], "merge, squash or rebase"), "How to merge it."),
  remind_after_days: key(notNegative, "Days before a waiting gate is brought up again; 0 for never."),
});
