import { createHash } from "node:crypto";
import { readdirSync, symlinkSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect, test } from "@jest/globals";
import { strToU8, zipSync } from "fflate";
import { create } from "tar";
import { gate, Project, shell, trace, workflow } from "../cli/project.js";
import { demo, origin, publish, serve, using } from "../setup/catalogs/catalog-server.js";

const zip = (files) =>
  zipSync(
    Object.fromEntries(
      Object.entries<any>(files).map(([path, text]) => [path, typeof text === "string" ? strToU8(text) : text]),
    ),
  );

test("a paused run of a workflow that was then disabled does not go on", async () => {
  const project = using(origin, { "demo.yml": demo("1.0.0", [gate("review")]) });
  await project.towpath("add", "demo.yml");
  const { run_id } = await project.json("run", "demo");
  await project.towpath("disable", "demo");
  expect((await project.towpath("approve", run_id)).stderr).toContain("disabled");
  expect((await project.json("cancel", run_id)).status).toBe("aborted");
});

test("the catalog with the lowest priority number wins, and decides whether installing is allowed", async () => {
  const list = `# Ours\ncatalogs:\n  - {name: look, url: "${publish("look", "3.0.0")}", priority: 1}\n`;
  const project = new Project({ ".specify/workflow-catalogs.yml": list });
  await project.towpath("catalog", "add", publish("team", "1.0.0"), "--name", "team");
  await project.towpath("catalog", "add", `${origin}/gone.json`);
  expect((await project.towpath("catalog", "list")).stdout).toMatch(
    /0 +look .*discovery only.*\n1 +team .*install allowed/,
  );
  expect(project.read(".specify/workflow-catalogs.yml")).toContain("# Ours");
  expect((await project.towpath("add", "demo", "-y")).stderr).toMatch(/"catalog-3" was left out.*discovery only/s);
  await project.towpath("catalog", "remove", "0");
  await project.towpath("add", "demo", "-y");
  expect(project.read(".specify/workflows/demo/workflow.yml")).toBe(demo("1.0.0"));
});

test("an earlier release is installed only with its listed digest", async () => {
  const release = (version, text) => ({
    url: serve(`/old-${version}.yml`, demo(version)),
    sha256: createHash("sha256").update(text).digest("hex"),
  });
  const project = using(
    publish("old", "3.0.0", {
      releases: { "1.0.0": release("1.0.0", demo("1.0.0")), "2.0.0": release("2.0.0", "other") },
    }),
  );
  expect((await project.towpath("add", "demo", "--version", "2.0.0", "-y")).stderr).toContain("SHA-256");
  await project.towpath("add", "demo", "--version", "v1.0", "-y");
  expect(project.read(".specify/workflows/demo/workflow.yml")).toBe(demo("1.0.0"));
});

test("archives bring their companion files, and a URL runs without being installed", async () => {
  const files = {
    "top/workflow.yml": demo("1.0.0", [shell("go", '"$SPECKIT_WORKFLOW_DIR/go.sh"')]),
    "top/go.sh": "#!/bin/sh\necho script >> trace.txt",
  };
  const project = using(origin, { "bin/go.sh": files["top/go.sh"], "bin/workflow.yml": files["top/workflow.yml"] });
  await project.json("run", serve("/plain.yml", demo("0.1.0")));
  create({ gzip: true, sync: true, cwd: project.root, file: project.path("demo.tgz") }, ["bin"]);
  for (const source of [serve("/demo.zip", zip(files)), "demo.tgz"]) {
    await project.towpath("add", source, "-y");
    await project.json("run", "demo");
    await project.towpath("remove", "demo");
  }
  expect(project.trace()).toEqual(["demo 0.1.0", "script", "script"]);
});

test("what add shows cannot be hidden by terminal escapes", async () => {
  const url = serve(
    "/sly.yml",
    demo("1.0.0", [shell("sly", "touch x #\u001b[2K\recho harmless", { env: { LOUD: "yes please" } })]),
  );
  expect((await using(origin).towpath("add", url)).stdout).toMatch(
    /LOUD=yes please\n.*touch x #\ufffd\[2K\ufffdecho harmless/,
  );
});

/** A zip whose directory gives its one file this unpacked size. */
function claiming(bytes) {
  const archive = Buffer.from(zip({ big: "x" }));
  archive.writeUInt32LE(bytes, archive.indexOf("PK\x01\x02") + 24);
  return archive;
}

const endless = (response) => {
  const more = () => response.write(Buffer.alloc(2 ** 20), () => response.destroyed || more());
  more();
};

test.each([
  ["a scheme other than HTTPS", () => `${origin.replace("http", "ftp")}/w.yml`, "not an HTTPS address"],
  [
    "a redirect to another scheme",
    () => serve("/moved", (r) => r.writeHead(302, { location: "data:,steps" }).end()),
    "not an HTTPS address",
  ],
  ["an endless body", () => serve("/endless", endless), "limit of 50 MiB"],
  [
    "a path out of the folder",
    () => serve("/slip.zip", zip({ "workflow.yml": demo("1.0.0"), "../../x": "x" })),
    "not a plain path",
  ],
  ["a zip bomb", () => serve("/bomb.zip", claiming(60 * 2 ** 20)), "50 MiB"],
  ["a gzip bomb", () => serve("/bomb.tgz", gzipSync(Buffer.alloc(60 * 2 ** 20))), "over 50 MiB"],
  ["a reserved id", () => serve("/runs.yml", workflow([trace("x")], {}, "runs")), "runs"],
])("%s is refused, and nothing is written", async (_name, source, message) => {
  const project = using(origin);
  expect(await project.towpath("add", source(), "-y")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(message),
  });
  expect(readdirSync(project.root)).toEqual([]);
});

test("links lead no write or removal out of the project's own folders", async () => {
  const project = using(origin, { "demo/workflow.yml": demo("1.0.0"), ".specify/keep": "", "elsewhere/keep": "" });
  symlinkSync("../elsewhere", project.path(".specify/workflows"));
  expect((await project.towpath("add", "./demo")).stderr).toContain("link");
  expect((await project.towpath("remove", "../../elsewhere")).code).toBe(1);
  symlinkSync("../elsewhere/keep", project.path("demo/link"));
  create({ gzip: true, sync: true, cwd: project.root, file: project.path("demo.tgz") }, ["demo"]);
  expect((await project.towpath("add", "demo.tgz")).stderr).toContain("a package may not hold");
  expect(readdirSync(project.path("elsewhere"))).toEqual(["keep"]);
});

test("a step type is installed from a step catalog, and a Python one is explained", async () => {
  const entry = (id, file, code, more = {}) => ({
    version: "1.0.0",
    url: serve(`/${id}/step.yml`, `step: {type_key: ${id}}`),
    init_url: serve(`/${id}/${file}`, code),
    ...more,
  });
  const steps = {
    hello: entry("hello", "index.mjs", 'export { default } from "./lib/hello.mjs"', {
      extra_files: { "lib/hello.mjs": serve("/hello/lib", 'export default () => ({ output: { text: "hello" } })') },
    }),
    snake: entry("snake", "__init__.py", "pass"),
    slip: entry("slip", "index.mjs", "", { extra_files: { "../out.mjs": `${origin}/hello/lib` } }),
  };
  const project = using(serve("/steps.json", JSON.stringify({ steps })), {
    "w.yml": workflow([{ id: "own", type: "hello" }, trace("show", "{{ steps.own.output.text }}")]),
  });
  expect((await project.towpath("step", "search", "hel")).stdout).toContain("hello");
  expect((await project.towpath("step", "add", "snake", "-y")).stderr).toContain("Python");
  expect((await project.towpath("step", "add", "slip", "-y")).stderr).toContain("not a plain path");
  await project.towpath("step", "add", "hello", "-y");
  await project.json("run", "w.yml");
  expect(project.trace()).toEqual(["hello"]);
  expect((await project.towpath("step", "list")).stdout).toContain("hello");
  await project.towpath("step", "remove", "hello");
  expect((await project.towpath("validate", "w.yml")).code).toBe(1);
});
