import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "@jest/globals";
import { makeHeavyProject, measureDownloads } from "../playground/heavy-project.js";
import { gate, scene, shell } from "../scenarios/scene.js";

const folder = mkdtempSync(join(tmpdir(), "towpath-heavy-"));
const old = [...Array(20).fill(50_000), ...Array(8).fill(1_100_000)];
const project = makeHeavyProject(folder, { old, tip: [...Array(20).fill(20_000), 1_100_000] });
afterAll(() => rmSync(folder, { recursive: true }));

test("a job downloads no file for a command, the tip's for a step, and old ones in batches for a step's git", async () => {
  const readHistory = [
    "git blame log.txt | grep -c Version",
    "git show origin/main~10:old.bin | wc -c",
    "git log -p | grep -c '^+Version'",
    "git fsck 2>&1 | wc -l",
  ];
  const steps = [
    shell("work", "git log --oneline -- old.bin | wc -l > work.txt && git diff origin/main"),
    gate("first"),
    shell("history", `(${readHistory.join("; ")}) > history.txt 2>&1`),
    gate("second"),
  ];
  const story = await scene({ project, steps, sandbox: true });
  const measure = (work: () => Promise<unknown>) => measureDownloads(story.stage, work);

  const step = await measure(() => story.label());
  expect(await story.file("work.txt")).toBe("29");
  expect(step.bytes).toBeLessThan(2_000_000);
  expect(step.fetches).toBeLessThan(18);

  expect((await measure(() => story.say("/help"))).bytes).toBeLessThan(200_000);

  const history = await measure(() => story.say("/approve"));
  expect((await story.file("history.txt")).split("\n")).toEqual(["28", "50000", "28", "0"]);
  expect(history.fetches).toBeLessThan(20);
});

test("a step's git has nothing of hidden refs or dropped commits, and cannot have it fetched", async () => {
  const probe = "for id in $(cat ids.txt); do git cat-file -e $id && echo has $id; done > found.txt 2>&1; true";
  const story = await scene({
    sandbox: true,
    steps: [shell("a", "echo a > a.txt"), gate("first", { covers: "a.txt" }), shell("b", probe), gate("second")],
  });
  await story.label();
  const branch = (await story.pull()).head.ref;
  const clean = story.git("rev-parse", branch);
  await story.push({ "secret.md": "hunter2" });
  const ids = story.git(
    "rev-parse",
    branch,
    `${branch}:secret.md`,
    "refs/towpath/runs/1",
    "refs/towpath/runs/1^{tree}",
  );
  story.git("update-ref", `refs/heads/${branch}`, clean);
  await story.say(`/approve first ${await story.push({ "ids.txt": ids })}`);
  expect(await story.file("found.txt")).toBe("");
});
