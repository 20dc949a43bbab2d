import { expect, test } from "@jest/globals";
import { stringify } from "yaml";
import { until } from "../cli/project.js";
import type { Script } from "../methods/tasks/converge-project.js";
import { ConvergeRun } from "../methods/tasks/local-run.js";
import { SCRIPTED_AGENT } from "../playground/scripted/files.js";

async function ready(script: Script, inputs: string[] = [], config = {}) {
  const run = await new ConvergeRun(script, {}, config).begin("design=false", ...inputs);
  await run.agreeUntil("mode");
  return run;
}

const assigned = (run: ConvergeRun) => run.calls("implement").map(({ ids }) => ids.join(" "));

test("converging gets five cycles, shows each, and is granted more by resuming", async () => {
  const run = await ready({ gaps: [1, 2, 3, 4, 5].map((number) => [`FR-00${number} missing`]) });
  const { problem } = await run.agreeUntil();
  expect(problem.code).toBe("loop.limit");
  expect(problem.detail).toMatch(/Round 5\nTried: T008\..*\nFound: Not converged.*\n- FR-005 \(missing\)/);
  expect(assigned(run)).toEqual(["T001 T002 T003 T004", "T005", "T006", "T007", "T008"]);
  const { stdout } = await run.towpath("resume", run.id);
  expect(stdout).toMatch(/Converged: no gap in 2 requirements\. No tests were run\..*on the branch `main`.*completed/s);
  expect(run.doc("tasks.md")).not.toContain("[ ]");
});

test("the same gap twice stops the run, and code that nobody asked for is put to a person", async () => {
  const run = await ready({ gaps: [["FR-001 partial", "src/extra.js unrequested"], ["fr-001 partial"]] });
  expect((await run.agreeUntil()).questions).toMatchObject([{ text: expect.stringContaining("src/extra.js") }]);
  const { problem } = await run.send("answer", "a");
  expect(problem).toMatchObject({ code: "loop.stuck", detail: expect.stringContaining("fr-001 (partial, again)") });
  for (const role of ["implement", "converge"]) expect(run.calls(role).at(-1)?.prompt).toContain("A: Keep it");
});

test("a call that proves nothing is tried once more, and then a person is asked", async () => {
  const lapses: Script["lapses"] = ["stops-early", "rewrites", "crash", "ignores-tests"];
  const run = await ready({ lapses }, [], {
    test: "test ! -f specs/001-search/tasks.md || test -f src/gap-5.js || { echo No gap-5; exit 1; }",
  });
  const first = (await run.agreeUntil()).problem.detail;
  expect(first).toMatch(/did not account for FR-001, FR-002.*rewritten/s);
  expect(run.doc("tasks.md")).toMatch(/^# Tasks.*T004[^\n]*\n$/s);
  expect((await run.send("resume")).problem.detail).toMatch(
    /Round 3\nNo verdict.*Round 4\n.*the project's tests fail/s,
  );
  expect((await run.send("resume")).status).toBe("completed");
  expect(run.calls("converge")[4]?.prompt).toContain("No gap-5");
});

test("tests that failed before become no task, and a person is asked to accept them", async () => {
  const run = await ready({}, [], { test: "echo 'not ok 1 - converts time zones'; exit 1" });
  expect(await run.agreeUntil("old-failures")).toMatchObject({ status: "paused" });
  expect(run.calls("converge")).toHaveLength(1);
  expect((await run.send("approve")).status).toBe("completed");
});

test("an agent's word ticks nothing, and neither may its own edit", async () => {
  const run = await ready({ idle: true }, ["tasks_per_agent=1"]);
  expect((await run.agreeUntil()).problem.detail).toContain("T001: it was called built, but no file changed.");
  expect(run.doc("tasks.md")).not.toContain("[x]");
  expect(assigned(run)).toEqual(["T001"]);
  run.write({ "script.json": JSON.stringify({ ticksItself: true }) });
  expect((await run.send("resume")).problem.message).toMatch(/but changed `specs\/001-search\/tasks.md`/);
  run.write({ "script.json": JSON.stringify({ idle: true }) });
  await run.send("resume");
  // The attempt that ticked every task did build the first.
  expect(run.doc("tasks.md").match(/\[x\] T\d+/g)).toEqual(["[x] T001"]);
  expect(run.calls("converge")).toEqual([]);
});

/** Puts a shell script before the stand-in agent. It sees the prompt as `$prompt`, and may answer by itself. */
async function readyBehind(script: string) {
  const wrapper = `prompt=$(cat)\n${script}\nprintf '%s\\n' "$prompt" | "$@" "$HOME/calls.jsonl"\n`;
  const agents = { scripted: { command: ["sh", "-c", wrapper, "sh", process.execPath, SCRIPTED_AGENT] } };
  return ready({ independent: 1 }, [], { agents });
}

test("ticks that planning and comparing agents make are cleared, and a person's are kept", async () => {
  const wrapper = `prompt=$(cat)
printf '%s\\n' "$prompt" | "$@" "$HOME/calls.jsonl"
cd "$SPECIFY_FEATURE_DIRECTORY"
case $prompt in
  *"# Role: Specify"*) mkdir checklists; echo '- [x] Is it testable?' > checklists/requirements.md; exit;;
  *"# Role: Checklist"* | *"# Role: Recheck"*) file=checklists/search.md;;
  *"# Role: Tasks"* | *"# Role: Fix"* | *"# Role: Converge"*) file=tasks.md;;
  *) exit;;
esac
text=$(sed 's/\\[ \\]/[x]/' $file); printf '%s\\n' "$text" > $file`;
  const agents = { scripted: { command: ["sh", "-c", wrapper, "sh", process.execPath, SCRIPTED_AGENT] } };
  const script = { independent: 1, mismatches: 1, mismatchIn: "tasks.md", gaps: [["FR-001 partial"]] };
  const run = await new ConvergeRun(script, {}, { agents }).begin("design=false");
  await run.agreeUntil("tick");
  expect(run.doc("checklists/search.md")).not.toContain("[x]");
  expect(run.doc("checklists/requirements.md")).toContain("[x]");
  await run.send("choose", "tick", "CHK002");
  await run.send("revise", "Reword the title");
  expect(run.doc("checklists/search.md").match(/\[x\] CHK\d+/g)).toEqual(["[x] CHK002"]);
  expect((await run.agreeUntil()).status).toBe("completed");
  expect(assigned(run)).toEqual(["T001", "T002"]);
});

test("code that is edited between the tests and the comparison is tested again", async () => {
  const edits = [{ insert_after: "tests", step: { id: "wait", type: "gate", message: "Go on?" } }];
  const files = {
    ".specify/workflows/overlays/converge/own.yml": stringify({ id: "own", extends: "converge", edits }),
  };
  const run = await new ConvergeRun({ independent: 1 }, files, { test: "cat src/part-1.js >> tested.txt" }).begin(
    "design=false",
  );
  await run.agreeUntil("wait");
  run.write({ "src/part-1.js": "edited\n" });
  expect((await run.agreeUntil()).status).toBe("completed");
  expect(run.read("tested.txt")).toBe("export {};\nedited\n");
});

test("a task that needs no change may name a file in the feature's folder", async () => {
  const result = JSON.stringify({ tasks: [{ id: "T001", outcome: "no-change-needed", note: "It matches." }] });
  const run = await readyBehind(
    `case $prompt in *"# Role: Implement"*) echo '<towpath-result>${result}</towpath-result>'; exit;; esac`,
  );
  run.edit("tasks.md", () => "- [ ] T001 Check the code against checklists/search.md\n");
  expect((await run.agreeUntil()).status).toBe("completed");
});

test("a comparison that edits the spec does not go on to converge on it unseen", async () => {
  const spec = '"$SPECIFY_FEATURE_DIRECTORY/spec.md"';
  const run = await readyBehind(
    `case $prompt in *"# Role: Converge"*) [ -f "$HOME/once" ] || { touch "$HOME/once"; echo Dropped >> ${spec}; exit 1; };; esac`,
  );
  await run.send("choose", "sequential");
  expect(run.gate).toBe("mode");
  run.edit("spec.md", (text) => text.replace("Dropped\n", ""));
  await run.send("resume");
  await run.send("choose", "sequential");
  expect(run.gate).toBe("intent-changed");
  expect((await run.send("approve")).status).toBe("completed");
});

test("a spec edited after the start is approved again, and even with `--keep` has the design checked", async () => {
  const run = await new ConvergeRun({ ui: true, gaps: [["FR-002 partial"]] }).begin("converge_cycles=1");
  expect((await run.agreeUntil()).problem.code).toBe("loop.limit");
  run.edit("spec.md", (text) => `${text}- **FR-004**: The list screen MUST count the matches.\n`);
  const before = run.roles().length;
  await run.send("resume");
  expect(run.gate).toBe("mode");
  await run.send("choose", "sequential", "--keep");
  expect(run.gate).toBe("mode");
  await run.send("choose", "sequential");
  expect(run.gate).toBe("freeze-midway");
  expect(run.calls("design")[1]?.prompt).toContain("FR-003, FR-004");
  expect((await run.agreeUntil()).status).toBe("completed");
  expect(run.roles().slice(before)).toEqual(["screens", "design", "implement", "converge"]);
});

test("in parallel mode the core goes first, and a task that conflicts is done again on top", async () => {
  const run = await ready({ clash: true });
  expect((await run.send("choose", "parallel")).status).toBe("completed");
  const [core, one, other, again] = run.calls("implement");
  expect([core?.ids, again?.ids]).toEqual([["T001", "T002"], ["T004"]]);
  expect(new Set([run.root, one?.folder, other?.folder]).size).toBe(3);
  expect(run.read("index.txt")).toBe("T001,T002\nT003\nT004\n");
});

test("five tasks at most work at once, and a killed run redoes only those that had not finished", async () => {
  const hangs = ["T002", "T003", "T004", "T005", "T006"];
  const run = await ready({ independent: 7, hangs });
  const { child, done } = run.start("choose", run.id, "parallel");
  await until(() => assigned(run).length === 6);
  child.kill("SIGKILL");
  await done;
  expect(assigned(run).sort()).toEqual(["T001", ...hangs]);

  expect((await run.send("resume")).status).toBe("completed");
  expect(assigned(run).slice(6).sort()).toEqual([...hangs, "T007"]);
  expect(run.has("src/part-1.js")).toBe(true);
});
