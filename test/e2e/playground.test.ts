import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "@jest/globals";
import { isOneOffWorkflow } from "../../src/github/commands/syntax/table.js";
import { CATALOG_IDS } from "../playground/scripted/catalog-files.js";
import { WALKTHROUGHS } from "../playground/scripted/walkthroughs.js";
import { servePlayground } from "../playground/served.js";
import { ROOT } from "../playground/stage.js";
import { gate, started } from "../scenarios/scene.js";

const env = { PATH: process.env.PATH };
const DEMO = ["--import", "tsx", join(ROOT, "test/playground/demo.ts")];

test("the demo plays the whole story and runs the delivered tests", async () => {
  const { stdout } = await promisify(execFile)(process.execPath, DEMO, { cwd: ROOT, env });
  expect(stdout).toMatch(
    /2 questions[\s\S]*write access[\s\S]*Rejected[\s\S]*Approved[\s\S]*requests changes[\s\S]*has finished\n.*passed. Merge/,
  );
  expect(stdout).toMatch(/✔ ignores case[\s\S]*fail 0[\s\S]*What was simulated/);
}, 400_000);

// The other demos are the walkthroughs that the last test plays.
test.each([
  ["bugfix", /Evidence has finished[\s\S]*Bug: fixed and verified/],
  ["evidence", /Evidence has finished/],
  [
    "qa --app",
    /rejected this version[\s\S]*pushes a fix[\s\S]*🟡 towpath\/qa[\s\S]*meets the spec[\s\S]*What was real: the App's server/,
  ],
])("the %s demo plays to its end and runs the delivered tests", async (name, story) => {
  const { stdout } = await promisify(execFile)(process.execPath, [...DEMO, ...name.split(" ")], { cwd: ROOT, env });
  expect(stdout).toMatch(story);
  expect(stdout).toMatch(/fail 0[\s\S]*What was simulated/);
});

test("with no option, every workflow of the catalog that has a label is played to its end by it", async () => {
  const { play } = await servePlayground([]);
  for (const id of CATALOG_IDS.filter((one) => !isOneOffWorkflow(one))) {
    const { issue, label, replies } = WALKTHROUGHS[id];
    expect(label).toBe(`towpath:${id}`);
    await play(0, "issue", issue.title, issue.body);
    await play(0, "label", label);
    let news = await play(3, "wait");
    for (const reply of replies) {
      expect(news).not.toMatch(/Reason code|has finished|play log/);
      await play(0, "comment", reply);
      news = await play(3, "wait");
    }
    expect(news).toContain("has finished");
    // A review of an issue makes no pull request.
    if (id !== "qa") expect(news).toMatch(/success +towpath: /);
  }
});

test("Towpath's job runs though it has the services of the project's CI, and says that they were not started", async () => {
  const afterInstall = (root: string) => {
    const path = join(root, ".github/workflows/towpath.yml");
    const services = "    services: { db: { image: postgres, ports: [5432:5432] } }\n";
    writeFileSync(path, readFileSync(path, "utf8").replace(/^ {4}runs-on: /m, `${services}$&`));
  };
  const story = await started({ steps: [gate("end")], afterInstall, mayFail: true });
  expect((await story.said()).join()).toContain("Decide end.");
  expect(story.stage.github.skips.map(({ reason }) => reason)).toContainEqual(
    expect.stringContaining("its services were not started"),
  );
});
