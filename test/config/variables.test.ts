import { expect, test } from "@jest/globals";
import { inPackage } from "../../src/config/packages.js";
import { parseConfig } from "../../src/config/read-config.js";
import { SECRET_NAMES } from "../../src/runtime/agents/keys.js";

function read(text: string) {
  const parsed = parseConfig(text);
  if ("problem" in parsed) throw new Error(`${parsed.problem.message} ${parsed.problem.detail}`);
  return parsed.config;
}

test("a variable holds what was typed, and a package's are laid over the repository's", () => {
  const config = read(`
env: &all { PYTHON: 3.10, UMASK: 0022, DEBUG: True, PORT: &port 5432, EMPTY: "", ID: 12345678901234567890, GONE: }
network: { ports: [*port] }
packages: { api: { root: api, env: { <<: *all, DEBUG: false, GO: 1.20 } } }`);
  const env = { PYTHON: "3.10", UMASK: "0022", DEBUG: "True", PORT: "5432", EMPTY: "", ID: "12345678901234567890" };
  expect(config).toMatchObject({ env, network: { ports: [5432] } });
  expect(inPackage(config, "api").env).toEqual({ ...env, DEBUG: "false", GO: "1.20" });
});

test("one name may stand for a list, and a made-up key for the project's tests is plain text", () => {
  expect(read("pass_env: A\nsecrets: { setup: B }\nenv: { OPENAI_API_KEY: fake }")).toMatchObject({
    pass_env: ["A"],
    secrets: { setup: ["B"], test: [] },
  });
});

test.each([
  ["env: { my-name: x }", /Each key of "env" must be a variable's name.*"my-name"/],
  ["env: { https_proxy: x }", /Towpath does not set itself/],
  ["packages: { a: { root: a, env: { PATH: x } } }", /Towpath does not set itself/],
  ["env: [A=b]", /a mapping, such as/],
  ["env: { A: [b] }", /text, a number, true or false/],
  ['env: { A: "a\\0" }', /NUL/],
  [`env:\n  A: \${{ secrets.A }}`, /see `secrets` and `pass_env`/],
  ["pass_env: [NO_PROXY]", /Towpath does not set itself/],
  ["pass_env: [INPUT_TOKEN]", /no step may have/],
  ["pass_env: [ACTIONS_ID_TOKEN_REQUEST_TOKEN]", /no step may have/],
  ["secrets: { setup: [github_token] }", /no step may have/],
  ["secrets: { setup: [GITHUB_PAT] }", /without GITHUB_/],
  ["secrets: { test: [TOWPATH_SIGNING_KEY] }", /Towpath does not set itself/],
  ["secrets: [NPM_TOKEN]", /a mapping, such as \{ setup/],
  ["secrets: { setup: [A], test: [A] }", /A is under both "secrets.test" and "secrets.setup"/],
  ["secrets: { setup: [A] }\npass_env: A", /A is under both "pass_env"/],
  ...SECRET_NAMES.map((name): [string, RegExp] => [`secrets: { test: ${name} }`, /no step may have|set itself/]),
])("%j is refused", (text, message) => {
  expect(() => read(text)).toThrow(message);
});
