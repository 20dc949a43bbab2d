import { expect, test } from "@jest/globals";
import { demo, publish, using } from "./catalog-server.js";

test("a workflow is found, shown, installed, disabled, updated and removed", async () => {
  const project = using(publish("life", "1.0.0"));
  expect((await project.json("search", "--tag", "sample")).workflows).toMatchObject([
    { id: "demo", catalog: "env-override" },
  ]);
  expect((await project.towpath("info", "demo")).stdout).toContain("From life");
  expect(await project.towpath("add", "demo")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('echo "demo 1.0.0"'),
    stderr: expect.stringContaining("--yes"),
  });
  expect(project.has(".specify/workflows/demo")).toBe(false);
  await project.towpath("add", "demo", "--yes");
  await project.json("run", "demo");

  await project.towpath("disable", "demo");
  publish("life", "1.10.0");
  expect((await project.towpath("update", "--yes")).stdout).toContain("1.10.0");
  expect((await project.towpath("list")).stdout).toMatch(/demo +1\.10\.0 +disabled/);
  for (const target of ["demo", ".specify/workflows/demo/workflow.yml"])
    expect((await project.towpath("run", target)).stderr).toContain("disabled");
  await project.towpath("enable", "demo");
  await project.json("run", "demo");
  expect(project.trace()).toEqual(["demo 1.0.0", "demo 1.10.0"]);

  publish("life", "2.0.0", {}, "steps: broken");
  expect((await project.towpath("update", "demo", "--yes")).code).toBe(1);
  expect(project.read(".specify/workflows/demo/workflow.yml")).toBe(demo("1.10.0"));
  await project.towpath("remove", "demo");
  expect(project.has(".specify/workflows/demo")).toBe(false);
  expect(JSON.parse(project.read(".specify/workflows/workflow-registry.json")).workflows).toEqual({});
});
