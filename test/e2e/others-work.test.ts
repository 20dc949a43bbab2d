import { expect, test } from "@jest/globals";
import { expectTranscript, gate, held, type Story, scene, shell, started } from "../scenarios/scene.js";

const SECRET = "made-up-password";
/** In two parts, so that the workflow file does not hold it. */
const leak = shell("leak", "printf '%s%s\\nport\\n' made-up- password > local.env; echo one > code.js");

/** It changes no file, and answers each conflict as the commit message of the other side says. */
const AGENT = `
const prompt = require("fs").readFileSync(0, "utf8");
const theirs = /other people's work, at (\\w+)/.exec(prompt)[1];
const takes = JSON.parse(require("child_process").execSync("git log -1 --format=%s " + theirs));
const conflicts = /<conflicts>\\n(.*)\\n<\\/conflicts>/s.exec(prompt)[1].split("\\n").map(JSON.parse);
const resolutions = conflicts.map(({ path, kind }) => ({ path, take: takes[path], reason: "Its kind is " + kind + "." }));
console.log("<towpath-result>" + JSON.stringify({ resolutions }) + "</towpath-result>");`;

test("conflicts without marks go to a person unless each is settled, and then people see how", async () => {
  const change = shell("change", "printf '\\000run' > data.db; echo run >> old.txt");
  const story = await started({
    files: { "data.db": "\0base", "old.txt": "old\n" },
    config: { agents: { "*": { command: [process.execPath, "-e", AGENT] } } },
    steps: [change, gate("data", { covers: ["data.db"] }), gate("last", { covers: "diff" })],
  });
  const pushToMain = (files: Record<string, string | null>, takes: object) =>
    story.stage.repo.push("writer2", { files, message: JSON.stringify(takes) });
  await pushToMain({ "data.db": "\0colleague", "old.txt": null }, { "data.db": "declined", "old.txt": "combined" });
  await story.say("/approve");
  await pushToMain({ "note.md": "draft\n" }, { "data.db": "declined", "old.txt": "theirs" });
  await story.say("/retry");
  await pushToMain({ "note.md": "note\n" }, { "data.db": "ours", "old.txt": "theirs" });
  await story.say("/retry");
  expect([await story.file("data.db"), await story.file("old.txt")]).toEqual(["\0run", undefined]);
  expect(await story.checks()).toMatchObject({ towpath: "pending", "towpath/data": "pending" });
  expectTranscript(story, "markless");
});

async function purge(story: Story) {
  const files = { "local.env": "port\n", "code.js": "one\n" };
  await story.stage.repo.push("writer", { branch: (await story.pull()).head.ref, from: "main", force: true, files });
}

async function expectNoSecret(story: Story) {
  expect(JSON.stringify(await story.comments())).not.toContain(SECRET);
  expect(story.git("log", "-p", "--branches", "--glob=refs/towpath/*")).not.toContain(SECRET);
}

test("after a force-push, no comment or ref shows what was dropped", async () => {
  const story = await started({ steps: [leak, gate("last", { covers: "diff" })] });
  const { head } = await story.pull();
  await purge(story);
  await story.settled();
  await story.say(`/approve ${head.sha.slice(0, 7)}`);
  await expectNoSecret(story);
  expectTranscript(story, "purged");

  await story.stage.repo.push("writer", {
    branch: head.ref,
    from: "main",
    force: true,
    files: { "local.env": "port\n", "code.js": "one\n" },
    message: "Reworded",
  });
  await story.settled();
  expect((await story.said()).at(-1)).toMatch(/nothing has changed but tick marks or a clean merge\.\n/);
});

test("work in hand and in worktrees is moved off the dropped commits", async () => {
  const work = held("work");
  const edit = { ...work.step, run: `${work.step.run}; sed -i s/port/host/ local.env; echo two > code.js` };
  const inner = [shell("make", "echo made > made.txt"), gate("look")];
  const step = { id: "one", type: "do-while", condition: "{{ false }}", max_iterations: 1, steps: inner };
  const each = { id: "each", type: "fan-out", items: "{{ ['a'] }}", isolate: "worktree", step };
  const story = await started({ steps: [leak, gate("first"), edit, each] });
  await story.post("/approve");
  await story.until(() => work.attempts().length > 0);
  await purge(story);
  work.release();
  await story.settled();
  expect([await story.file("local.env"), await story.file("code.js")]).toEqual(["port", "two"]);
  expect(await story.said()).toContainEqual(expect.stringContaining("newest changes to `local.env`"));
  await expectNoSecret(story);

  await purge(story);
  await story.settled();
  expect(story.git("log", "-p", "--glob=refs/towpath/work/*")).toMatch(/^(?!.*\+two).*\+made/s);
  story.skip(120);
  await story.say("/approve");
  expect([await story.file("made.txt"), await story.file("code.js")]).toEqual(["made", "one"]);
});

test("work that is set aside can be fetched after a force-push, or is said to be gone", async () => {
  const work = held("work");
  const sides = `git checkout -qb side; echo side > side.txt; git add side.txt; git commit -qm side; git checkout -q -
    git checkout -qb env; sed -i s/port/side/ local.env; git commit -qam env; git checkout -q -
    sed -i s/port/host/ local.env`;
  const edit = { ...work.step, run: `${work.step.run}; ${sides}` };
  const story = await started({ steps: [leak, gate("first"), edit, gate("last")] });
  await story.post("/approve");
  await story.until(() => work.attempts().length > 0);
  await purge(story);
  work.release();
  await story.settled();
  const said = await story.said();
  expect(said.filter((body) => body.includes("left out after a force-push"))).toHaveLength(1);
  const naming = [...said.filter((body) => body.includes("the branch side")), await story.status()];
  expect(naming).toHaveLength(2);
  for (const body of naming) {
    expect(body).toMatch(/`local\.env`.*Nothing of it is left/);
    const ref = /`side\.txt`.*git fetch origin (\S+) && git cherry-pick/.exec(body)?.[1] as string;
    expect(story.git("show", "--format=", "--name-only", ref)).toBe("side.txt");
  }
  expect(story.git("for-each-ref", "refs/towpath/work").split("\n")).toHaveLength(1);
  await expectNoSecret(story);
});

test("work in hand that conflicts with a plain rebase goes to the agent", async () => {
  const work = held("work");
  const edit = { ...work.step, run: `${work.step.run}; echo run > shared.txt; echo two > code.js` };
  const story = await started({
    files: { "shared.txt": "base\n" },
    config: { agents: { "*": { command: [process.execPath, "-e", AGENT] } } },
    steps: [shell("make", "echo one > code.js"), gate("first"), edit, gate("last", { covers: "diff" })],
  });
  await story.post("/approve");
  await story.until(() => work.attempts().length > 0);
  await story.stage.repo.push("writer2", { files: { "shared.txt": "colleague\n" } });
  const message = JSON.stringify({ "shared.txt": "ours", "code.js": "ours" });
  const branch = (await story.pull()).head.ref;
  await story.stage.repo.push("writer", { branch, from: "main", force: true, files: { "code.js": "one\n" }, message });
  work.release();
  await story.settled();
  expect([await story.file("shared.txt"), await story.file("code.js")]).toEqual(["run", "two"]);
  expect(await story.said()).toContainEqual(expect.stringContaining("`shared.txt`: kept the run's version"));
});

test("a commit that is purged from the base during the first step is not published again", async () => {
  const work = held("work");
  const story = await scene({ steps: [work.step, gate("last")] });
  const { repo } = story.stage;
  const from = repo.branchTip("main");
  await story.push({ "local.env": `${SECRET}\n` }, "admin", "main");
  await story.label("towpath", "writer", false);
  await story.until(() => work.attempts().length > 0);
  await repo.push("admin", { from, force: true, files: { "local.env": "port\n" } });
  work.release();
  await story.settled();
  expect([await story.file("work.txt"), await story.file("local.env")]).toEqual(["work", "port"]);
  await expectNoSecret(story);
});

test("a comment that was still to be posted at the force-push loses its patch", async () => {
  const story = await started({ steps: [shell("draft", "echo text > draft.md"), gate("last")], mayFail: true });
  const { github } = story.stage;
  const { head } = await story.pull();
  github.faults.holdEvents();
  await story.stage.repo.push("writer", { branch: head.ref, files: { "local.env": `${SECRET}\n` } });
  await story.post(`/approve ${head.sha.slice(0, 7)}`);
  github.faults.onRequest({ job: true, method: "POST", path: "/reactions" }, { kill: "before" });
  github.faults.release((events) => events.slice(-1));
  await story.settled();
  await purge(story);
  await story.settled();
  expect(await story.said()).toContainEqual(expect.stringContaining("Left out, since it is from commits"));
  expect(JSON.stringify(await story.comments())).not.toContain(SECRET);
});

test("a comment on a file whose conflict an agent has settled goes to the step that wrote the file", async () => {
  const script = `prompt=$(cat); case $prompt in
    *"<conflicts>"*) echo both > code.js
      echo '<towpath-result>{"resolutions": [{"path": "code.js", "take": "combined", "reason": "Both."}]}</towpath-result>' ;;
    *"Add paging."*) echo paging > code.js ;;
    *) echo run > code.js ;; esac`;
  const story = await started({
    files: { "code.js": "base\n" },
    config: { agents: { "*": { command: ["sh", "-c", script] } } },
    steps: [
      { id: "build", type: "prompt", prompt: "Build." },
      gate("first", { covers: ["notes.md"] }),
      gate("second", { covers: ["notes.md"] }),
    ],
  });
  await story.stage.repo.push("writer2", { files: { "code.js": "colleague\n" } });
  await story.say("/approve first");
  expect(await story.file("code.js")).toBe("both");

  await story.review("REQUEST_CHANGES", "writer", { comments: [{ path: "code.js", line: 1, body: "Add paging." }] });

  expect(await story.file("code.js")).toBe("paging");
});
