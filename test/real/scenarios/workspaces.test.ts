import { realpathSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { started } from "../../scenarios/scene.js";
import { pnpmProgram } from "../tools.js";

const member = (name: string, test: string, dependencies = {}) =>
  JSON.stringify({ name, version: "1.0.0", scripts: { test }, dependencies });
const TAP = "node --test --test-reporter=tap";

test("in a pnpm workspace, a package that fails on the base does not hide a new failure in the next", async () => {
  const files = {
    "pnpm-workspace.yaml": "packages: [packages/*]\n",
    "packages/core/package.json": member("core", TAP),
    "packages/core/zones.test.js": 'require("node:test")("converts time zones", () => { throw new Error("no"); });\n',
    "packages/app/package.json": member("app", `cd ../.. && ${TAP} test/*.test.js`, { core: "workspace:*" }),
  };
  const story = await started({
    files,
    marks: "[[builder: break unless src/search.js]]",
    issue: { labels: ["bug"] },
    config: { test: `${realpathSync(pnpmProgram())} -r test` },
  });
  const builds = story.stage.agentCalls().filter(({ prompt }) => prompt.includes("Build this change"));
  expect(builds).toHaveLength(2);
  expect(builds[1]?.prompt).toContain("this work's to fix:\n\n✗ packages/app > finds a note by its title");
  const [gate] = (await story.last()).split("\n\n---\n\n");
  expect(gate).toContain("as it does on the base branch:** `packages/core > converts time zones`");
  expect(gate).not.toContain("may not have run");
  await story.say("/approve");
  expect(await story.checks()).toMatchObject({ towpath: "success" });
});
