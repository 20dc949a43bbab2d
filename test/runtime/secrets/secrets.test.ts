import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, expect, test } from "@jest/globals";
import { type Config, DEFAULT_CONFIG } from "../../../src/config/config.js";
import { findVariableProblem } from "../../../src/github/job/variable-problem.js";
import { KnownSecrets } from "../../../src/runtime/secrets/known-secrets.js";
import { removeSecrets } from "../../../src/runtime/secrets/remove-secrets.js";
import { findCredentials } from "../../../src/runtime/secrets/secret-forms.js";

const SECRET = 'made up/"sécret"+?>(7f3a9c)';
const TOKEN = "madeup0token1abcdef";
const base64 = (text: string) => Buffer.from(text).toString("base64");

function know(secret: string, publicText = "") {
  const known = new KnownSecrets();
  return Object.assign(known, { forms: known.add(secret, publicText) });
}

test.each([
  SECRET,
  base64(SECRET),
  encodeURIComponent(SECRET),
  new URLSearchParams({ a: SECRET }).toString().slice(2),
  JSON.stringify(SECRET).slice(1, -1),
])("%s is masked", (form) => {
  expect(know(`${SECRET}\n`).mask(`<${form}>`)).toBe("<***>");
});

test.each(["", "a:", "ab:", "abc:"])("base64 of the secret after %j is masked", (user) => {
  for (const encoding of ["base64", "base64url"] as const)
    expect(know(SECRET).mask(Buffer.from(`${user}${SECRET}\n`).toString(encoding))).toMatch(/^.{0,6}\*{3}.{0,5}$/);
});

test("each line of a secret is masked, but a line that any file may have keeps no file from being committed", () => {
  const known = know(`<settings>\r\n  <password>${TOKEN}</password>\r\n</settings>`);
  expect(known.mask(`<settings> ${TOKEN}`)).toBe("*** ***");
  expect(known.listUncommittable()).toContain(TOKEN);
  expect(known.listUncommittable().filter((text) => text === "<settings>" || text.includes("\n"))).toEqual([]);
});

test("what the configuration shows is no secret, and one secret inside another hides none of it", () => {
  expect(know("acme-corp", "acme-corp.example.com").mask("acme-corp")).toBe("acme-corp");
  const known = know(TOKEN);
  known.add(`${TOKEN}-longer`, "");
  expect(known.mask(`${TOKEN}-longer`)).toBe("***");
});

test.each([
  `//host/:_authToken=${TOKEN}`,
  `npmAuthToken: "${TOKEN}"`,
  `machine host login me password ${TOKEN}`,
  `index-url = https://aws:${TOKEN}@host/simple`,
  `[url "https://${TOKEN}@host/"]`,
  `extraheader = AUTHORIZATION: basic ${TOKEN}`,
  `<password>${TOKEN}</password>`,
  `<add key="ClearTextPassword" value="${TOKEN}" />`,
  `token = "Bearer ${TOKEN}"`,
])("the token in %s is found", (text) => {
  expect(findCredentials(text)).toEqual([TOKEN]);
});

test.each([`_authToken=\${NPM_TOKEN_OF_MINE}`, "postgres://postgres:postgres@db", "# password authentication"])(
  "%s holds no token",
  (text) => expect(findCredentials(text)).toEqual([]),
);

const folder = mkdtempSync(join(tmpdir(), "towpath-secrets-"));
afterAll(() => rmSync(folder, { recursive: true }));

test("secrets are taken out of what set-up left, and all else stays", async () => {
  const files = {
    "home/.npmrc": "registry=https://host/\n_authToken=exchanged0for1it\n",
    "home/.ssh/id": "key",
    "home/.cache/log": "sent exchanged0for1it.",
    "out/binary": `\0${TOKEN}.`,
    "out/large": TOKEN,
    [`out/${TOKEN}/inner`]: "",
    "out/node_modules/a/.npmrc": "_authToken=example0of1a2package",
  };
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text, { mode: 0o600 });
  }
  truncateSync(join(folder, "out/large"), 65 * 1024 * 1024);
  const known = know(TOKEN);
  const [home, out] = [join(folder, "home"), join(folder, "out")];
  await removeSecrets({ home, written: [out], forms: known.forms, onCredential: (found) => known.add(found, "") });

  const left = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((path) =>
    statSync(join(folder, path)).isFile(),
  );
  expect(Object.fromEntries(left.map((path) => [path, readFileSync(join(folder, path), "utf8")]))).toEqual({
    "home/.npmrc": "registry=https://host/\n_authToken=\n",
    "home/.cache/log": "sent .",
    "out/binary": `\0${"x".repeat(TOKEN.length)}.`,
    "out/node_modules/a/.npmrc": "_authToken=example0of1a2package",
  });
  expect(known.mask("exchanged0for1it")).toBe("***");
});

test.each([
  [{}, undefined],
  [{ PLAIN: "" }, undefined],
  [{ SETUP: undefined }, /^secret.missing.*`SETUP`.*towpath init/],
  [{ TEST: " \n" }, /^secret.missing.*gh secret set TEST/],
  [{ PLAIN: undefined }, /^env.missing/],
  [{ PLAIN: "https://x:job-token@host" }, /^secret.forbidden `PLAIN`/],
  [{ SETUP: "job-token" }, /^secret.forbidden `SETUP`/],
  [{ TEST: "short" }, /^secret.too-short/],
  [{ TEST: `user:${TOKEN}` }, /^secret.forbidden `TEST` holds the set-up secret/],
])("a job with %j has the problem %s", (changed, expected) => {
  const config: Config = { ...DEFAULT_CONFIG, pass_env: ["PLAIN"], secrets: { setup: ["SETUP"], test: ["TEST"] } };
  const problem = findVariableProblem(config, { PLAIN: "a", SETUP: TOKEN, TEST: SECRET, ...changed }, ["job-token"]);
  expect(problem && Object.values(problem).join(" ")).toEqual(expected && expect.stringMatching(expected));
});
