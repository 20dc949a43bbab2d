import { quote } from "shlex";
import { findNameFault, findSecretNameFault } from "../../../config/variable-names.js";
import { isUnresolved, listSecrets, SECRET } from "./expressions.js";
import type { CiCommand, LeftOut } from "./job-plan.js";
import { WORKSPACE } from "./jobs.js";

export interface Variables {
  env: Record<string, string>;
  secrets: { setup: string[]; test: string[] };
  /** For each command, the assignments that it needs beside `env`. */
  assignments: Map<CiCommand, string[]>;
  leftOut: LeftOut[];
}

/** These are about the runner, or a cache that only CI has. */
const FOR_RUNNER = /^(CI|(GITHUB|RUNNER|ACTIONS|SCCACHE|FORCE_JAVASCRIPT)_\w+|RUSTC_WRAPPER|GOPATH|UV_SYSTEM_PYTHON)$/;
const SHIPPING_SECRET =
  /CODECOV|COVERALLS|CODACY|CC_TEST|SONAR|DEPLOY|PUBLISH|RELEASE|SIGNING|GPG|DOCKER|SLACK|TURBO_|NX_CLOUD|DEVELOCITY|GRADLE_ENTERPRISE|RECORD_KEY|VERCEL|NETLIFY/i;
const REGISTRY_SECRET =
  /NPM|NODE_AUTH|REGISTR|INDEX|PYPI|POETRY_HTTP|ARTIFACTORY|NEXUS|JFROG|MAVEN|NUGET|BUNDLE_|COMPOSER_AUTH|PACKAGES?_|GOPROXY/i;

/** Shares out the variables and secrets that CI gives to the chosen commands. */
export function assignVariables(setup: CiCommand[], checks: CiCommand[]): Variables {
  const all = [...setup, ...checks];
  const found: Variables = { env: {}, secrets: { setup: [], test: [] }, assignments: new Map(), leftOut: [] };
  const tests = checks.filter(({ kind }) => kind === "test");
  const isShared = (name: string, value: string): boolean =>
    tests.some(({ env }) => name in env) &&
    // It may be what makes one run of the same tests differ from another.
    tests.every((test) => name in test.env || !tests.some((other) => name in other.env && isAlike(test, other))) &&
    all.every(({ env }) => (env[name] ?? value) === value) &&
    // With this, an install would skip the packages that the tests need.
    !(name === "NODE_ENV" && value === "production");
  for (const command of all) {
    const use = setup.includes(command) ? "setup" : "test";
    const assignments: string[] = [];
    const leave = (what: string, why: string): void => void found.leftOut.push({ file: command.file, what, why });
    const grant = (secret: string, variable: string): boolean => {
      const why = findReasonToWithhold(secret, variable, use, command);
      if (why) leave(`secret ${secret}${use === "test" ? " for tests" : ""}`, why);
      else if (!found.secrets[use].includes(secret)) found.secrets[use].push(secret);
      return !why;
    };
    for (const secret of command.secrets) grant(secret, secret);
    for (const [name, value] of Object.entries(command.env)) {
      const secrets = listSecrets(value);
      const isReserved = FOR_RUNNER.test(name) || (name !== "PATH" && findNameFault(name) !== undefined);
      if (isReserved && secrets.length === 0) continue;
      if (isUnresolved(value)) leave(`variable ${name}`, "only CI knows its value");
      else if (secrets.length > 0) {
        const isGranted = secrets.every((secret) => grant(secret, name));
        if (isGranted && !isReserved && value !== `\${{ secrets.${name} }}`)
          assignments.push(`${name}=${expand(value)}`);
      } else if (name === "PATH") assignments.push(`PATH="${value}"`);
      else if (value.includes(WORKSPACE)) assignments.push(`${name}=${expand(value)}`);
      else if (isShared(name, value)) found.env[name] = value;
      else assignments.push(`${name}=${quote(value)}`);
    }
    found.assignments.set(command, assignments);
  }
  // Set-up has the tests' secrets too.
  found.secrets.setup = found.secrets.setup.filter((name) => !found.secrets.test.includes(name));
  return found;
}

/** The variables of a job that can stand in `env` as they are. */
export function keepPlainVariables(env: Record<string, string>): Record<string, string> {
  const isPlain = ([name, value]: [string, string]): boolean =>
    !FOR_RUNNER.test(name) && !findNameFault(name) && !/\$\{\{|\$GITHUB_/.test(value) && name !== "NODE_ENV";
  return Object.fromEntries(Object.entries(env).filter(isPlain));
}

function isAlike(one: CiCommand, other: CiCommand): boolean {
  return one.folder === other.folder && one.lines[0]?.split(" ")[0] === other.lines[0]?.split(" ")[0];
}

function findReasonToWithhold(secret: string, variable: string, use: string, command: CiCommand): string | undefined {
  const names = `${secret} ${variable}`;
  if (findSecretNameFault(secret)) return "project code never gets the job's token or a model's key";
  if (SHIPPING_SECRET.test(names)) return "it is for deploying or uploading";
  if (REGISTRY_SECRET.test(names))
    return use === "test" ? "agents could read it, and set-up installs the packages" : undefined;
  const isMeant = command.ownVariables.includes(variable) || command.secrets.includes(secret);
  return isMeant ? undefined : "other steps have it too, so nothing shows that these need it";
}

/** The value in double quotes, in which only its secrets and the checkout's path are expanded. */
function expand(value: string): string {
  const escaped = value.replace(/["\\`]|\$(?!\{\{ secrets|GITHUB_WORKSPACE)/g, "\\$&");
  return `"${escaped.replace(SECRET, "$${$1}")}"`;
}
