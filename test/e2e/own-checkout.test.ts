import { writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "@jest/globals";
import { Project } from "../cli/project.js";
import { servePlayground } from "../playground/served.js";
import { runnerPath } from "../playground/stage.js";

const IS_WHOLE = 'test "$(cat lib/value data.bin)" = "one-large"';

/** A person's checkout, with a submodule and a file in Git LFS. */
function createProject(files: Record<string, string>) {
  const lib = new Project({ value: "one-" }).commitAll();
  const project = new Project({ ".gitattributes": "*.bin filter=lfs -text\n", ...files }).commitAll();
  project.env.PATH = runnerPath();
  project.git("lfs", "install", "--local");
  project.git("-c", "protocol.file.allow=always", "submodule", "add", lib.root, "lib");
  project.write({ "data.bin": "large" });
  project.git("add", "--all");
  project.git("commit", "--message=Add a submodule and a large file");
  expect(project.git("show", "HEAD:data.bin")).toContain("oid sha256:");
  return project;
}

test("the playground's copy has the submodules, the LFS content and rustup's toolchain", async () => {
  const tools = new Project({ "proxies/keep": "", "toolchain/bin/keep": "" });
  const cargo = tools.path("toolchain/bin/cargo");
  const writeProgram = (path: string, script: string) => writeFileSync(path, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  writeProgram(cargo, "echo the toolchain");
  writeProgram(tools.path("proxies/cargo"), "exit 1");
  writeProgram(tools.path("proxies/rustup"), `echo ${cargo}`);
  const project = createProject({ ".github/towpath.yml": "agent: claude\n" });
  const PATH = `${dirname(tools.path("proxies/cargo"))}:${process.env.PATH}`;
  const { play } = await servePlayground(["--project", project.root, "--agent", "manual"], { PATH });
  await play(0, "issue", "Look", "Look around.", "--label", "towpath");
  await play(0, "wait");
  expect(await play(0, "run", `${IS_WHOLE} && cargo`)).toBe("the toolchain\n");
});

test("doctor tries the tests with the submodules and the LFS content that a job would have", async () => {
  const project = createProject({ ".github/towpath.yml": "agent: claude\n" });
  await project.towpath("init");
  const tryTests = async (config: object) => {
    project.write({ ".github/towpath.yml": JSON.stringify(config) });
    const { findings } = await project.json("doctor");
    return findings.find(({ check }) => check === "tests");
  };
  expect(await tryTests({ test: `${IS_WHOLE} && git log -1 && git -C lib log -1` })).toMatchObject({
    status: "ok",
    message: expect.stringContaining("in the sandbox"),
  });
  const isBare = "test ! -e lib/value && grep -q sha256 data.bin";
  expect(await tryTests({ test: isBare, checkout: { submodules: false, lfs: false } })).toMatchObject({ status: "ok" });
  project.git("submodule", "deinit", "lib");
  expect(await tryTests({ test: IS_WHOLE })).toMatchObject({
    status: "unknown",
    message: expect.stringContaining("It ran without the files of lib, which a job has."),
    fix: expect.stringContaining("git submodule update --init"),
  });
});
