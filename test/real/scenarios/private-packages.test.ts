import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import {
  npmSettings,
  pack,
  REGISTRY_HOST,
  type Registry,
  serveRegistry,
  TOKEN,
} from "../../scenarios/private-registry.js";
import { gate, type SceneOptions } from "../../scenarios/scene.js";
import { agent, check, describeResults, runInSandbox } from "../../scenarios/shell-agent.js";
import { jobPath, pnpmProgram, runnerTool } from "../tools.js";

let registry: Registry;
/** Go never asks a proxy for a loopback address, so steps reach this one by its port. */
let goProxy: Registry;
beforeAll(async () => {
  registry = await serveRegistry();
  goProxy = await serveRegistry("127.0.0.1");
  for (const name of ["@acme/old", "open"]) registry.publish(name);
});
afterAll(() => {
  registry.close();
  goProxy.close();
});

const HAS_NO_TOKEN = "! grep -rsa '7f3a9[c]' . ~/ /home/towpath --exclude-dir=.git";

interface Stack extends Pick<SceneOptions, "files"> {
  programs?: string;
  setup: string[];
  env?: object;
  /** How an agent adds the public package. */
  add: string;
  usesPrivate: string;
  usesPublic: string;
}

function runStack({ files, programs, setup, env }: Stack, steps: object[]) {
  return runInSandbox({
    files: { ".gitignore": "node_modules/\n.venv/\n", ...files },
    secrets: { TOKEN },
    runnerEnv: { PATH: [programs && realpathSync(programs), jobPath()].filter(Boolean).join(":") },
    config: { setup, env, secrets: { setup: "TOKEN" }, network: { hosts: REGISTRY_HOST, ports: goProxy.port } },
    steps,
  });
}

/** The work changes some text, and then adds a public package beside the private one. */
async function expectBothPackages(stack: Stack) {
  const { add, usesPrivate, usesPublic } = stack;
  const story = await runStack(stack, [
    agent("text", `${usesPrivate} && ${HAS_NO_TOKEN} && echo text >>README.md`),
    check("same", `${usesPrivate} && ${HAS_NO_TOKEN}`, { covers: "README.md" }),
    agent("add", `{ ${add}; } >&2 && ${usesPrivate} && ${usesPublic}`),
    check("both", `${usesPrivate} && ${usesPublic} && ${HAS_NO_TOKEN}`),
    gate("end"),
  ]);
  expect(await describeResults(story)).toBe("✅ text ✅ same ✅ add ✅ both");
  return story.git("diff", "--name-only", "main", (await story.pull()).head.sha).split("\n");
}

/** A project with the private package, locked by the package manager itself. */
async function lockProject(command: string, lockFile: string) {
  const folder = mkdtempSync(join(tmpdir(), "towpath-lock-"));
  const manifest = JSON.stringify({ dependencies: { "@acme/old": "^1.0.0" } });
  try {
    writeFileSync(join(folder, "package.json"), manifest);
    writeFileSync(join(folder, ".npmrc"), npmSettings(registry, TOKEN));
    await promisify(execFile)("sh", ["-c", command], { cwd: folder, env: { PATH: process.env.PATH, HOME: folder } });
    return { "package.json": manifest, [lockFile]: readFileSync(join(folder, lockFile), "utf8") };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const IN_NODE = { usesPrivate: `node -e 'require("@acme/old")'`, usesPublic: `node -e 'require("open")'` };

test("npm, with settings that set-up writes to HOME and a lock file that has no addresses", async () => {
  const files = await lockProject("npm install --omit-lockfile-registry-resolved", "package-lock.json");
  const setup = [`echo "${npmSettings(registry, "$TOKEN")}" >~/.npmrc`, "npm ci"];
  const changed = await expectBothPackages({ ...IN_NODE, files, setup, add: "npm install open" });
  expect(changed).toEqual(["README.md", "package-lock.json", "package.json"]);
});

test("pnpm, with a committed .npmrc that names the token", async () => {
  const pnpm = realpathSync(pnpmProgram());
  const locked = await lockProject(`${pnpm} install --lockfile-only`, "pnpm-lock.yaml");
  const changed = await expectBothPackages({
    ...IN_NODE,
    programs: join(pnpm, "../.."),
    files: { ...locked, ".npmrc": npmSettings(registry, `\${TOKEN}`) },
    // pnpm takes a variable's token from the user's own settings alone.
    setup: [
      `${pnpm} config set //${registry.address}/private/:_authToken "$TOKEN"`,
      `${pnpm} install --frozen-lockfile`,
    ],
    add: `${pnpm} add open`,
  });
  expect(changed).toEqual(["README.md", "package.json", "pnpm-lock.yaml"]);
});

test("pip, which asks its index on every run", async () => {
  const python = runnerTool("python");
  for (const [index, name] of Object.entries({ private: "acme", public: "shared" })) {
    const info = `${name}-1.0.dist-info`;
    const contents = {
      [`${name}.py`]: "",
      [`${info}/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: 1.0\n`,
      [`${info}/WHEEL`]: "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
      [`${info}/RECORD`]: "",
    };
    const wheel = `${name}-1.0-py3-none-any.whl`;
    registry.serve(`/${index}/${name}/${wheel}`, pack(contents, `${python} -m zipfile -c w * && cat w`));
    registry.serve(`/${index}/${name}/`, `<a href="${wheel}">${wheel}</a>`, "text/html");
  }
  const stack = {
    programs: dirname(python),
    files: { "requirements.txt": "acme==1.0\n" },
    env: {
      PIP_INDEX_URL: `http://${registry.address}/public/`,
      PIP_EXTRA_INDEX_URL: `http://${registry.address}/private/`,
      PIP_TRUSTED_HOST: REGISTRY_HOST,
    },
    setup: [
      `echo "machine ${REGISTRY_HOST} login ci password $TOKEN" >~/.netrc`,
      "python -m venv .venv && .venv/bin/pip install -r requirements.txt",
    ],
    add: "echo shared==1.0 >>requirements.txt && .venv/bin/pip install -r requirements.txt",
    usesPrivate: ".venv/bin/python -c 'import acme'",
    usesPublic: ".venv/bin/python -c 'import shared'",
  };
  await expectBothPackages(stack);

  const files = { "requirements.txt": "acme==1.0\nshared==1.0\n" };
  const steps = [agent("drop", "echo acme==1.0 >requirements.txt"), check("both", stack.usesPublic), gate("end")];
  const dropped = await runStack({ ...stack, files }, steps);
  expect(await dropped.last()).toContain("the work took a line out of `requirements.txt`");
  expect((await dropped.checks())["towpath/both"]).not.toBe("success");
});

test("Go, with the token in its proxy's address", async () => {
  for (const [proxy, name] of Object.entries({ private: "acme", public: "shared" })) {
    const module = `example.com/${name}`;
    const manifest = `module ${module}\n`;
    const contents = { [`${module}@v1.0.0/go.mod`]: manifest, [`${module}@v1.0.0/a.go`]: `package ${name}\n` };
    const zip = `import sys, zipfile; z = zipfile.ZipFile("z", "w"); [z.write(f) for f in sys.argv[1:]]; z.close()`;
    const path = `/${proxy}/${module}/@v/v1.0.0`;
    goProxy.serve(`${path}.zip`, pack(contents, `${runnerTool("python")} -c '${zip}' */*/* && cat z`));
    goProxy.serve(`${path}.mod`, manifest);
    goProxy.serve(`${path}.info`, '{"Version": "v1.0.0"}');
  }
  const proxies = `http://${goProxy.address}/public,http://${goProxy.address}/$TOKEN/private`;
  await expectBothPackages({
    programs: dirname(runnerTool("go")),
    files: { "go.mod": "module notes\n\ngo 1.21\n\nrequire example.com/acme v1.0.0\n", ".gitignore": "go.sum\n" },
    env: { GOSUMDB: "off" },
    setup: [`go env -w GOPROXY=${proxies}`, "go mod download all"],
    add: "go get example.com/shared@v1.0.0",
    usesPrivate: "go list example.com/acme",
    usesPublic: "go list example.com/shared",
  });
});
