import { rmSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { stringify } from "yaml";
import { commandFile } from "../methods/tasks/converge-project.js";
import { begin, ConvergeRun, FEATURE } from "../methods/tasks/local-run.js";

test("a project that lacks a command is told so before any agent is called", async () => {
  const run = new ConvergeRun();
  rmSync(run.path(".claude/skills/speckit-converge"), { recursive: true });
  expect((await run.begin()).state.problem.message).toContain('"speckit.converge" is not installed');
  expect(run.calls()).toEqual([]);
});

test("a constitution with placeholders is written from the principles, and a report is cut to ten lines", async () => {
  const report = Array.from({ length: 14 }, (_, index) => `Line ${index + 1}.`).join("\n\n");
  const run = new ConvergeRun({ report }, { ".specify/memory/constitution.md": "# [PROJECT_NAME]\n" });
  const { stdout } = await run.towpath("run", "converge", "-i", "spec=Search", "-i", "principles=No dependencies");
  expect(run.calls("constitution")[0]?.prompt).toContain("The project's constitution command. Input: No dependencies");
  expect(stdout).toMatch(/Line 10\. …\s+Files: `specs\/001-search\/spec.md`/);
  await run.begin();
  expect(run.calls("constitution")).toHaveLength(1);
});

test("questions come in batches and stand word for word, until the person says that all is good", async () => {
  const run = await begin({ questionRounds: 2 });
  const { questions } = run.state;
  expect(questions).toHaveLength(2);
  expect((await run.send("resume")).questions).toEqual(questions);
  expect(run.roles()).toEqual(["specify", "clarify"]);

  await run.send("answer", "1b 2: Newest first");
  expect(run.doc("spec.md")).toContain("→ A: Newest first");
  expect((await run.send("choose", "more")).questions).toHaveLength(2);
  await run.send("answer", "recommended");
  await run.send("reject", "Mention accents");
  expect(run.doc("spec.md")).toContain("Asked for: Mention accents");
  expect(run.gate).toBe("clarified");

  const spec = run.doc("spec.md");
  rmSync(run.path(`${FEATURE}/spec.md`));
  expect((await run.send("approve")).problem.code).toBe("step.file-missing");
  run.write({ [`${FEATURE}/spec.md`]: spec });
  await run.send("resume");
  expect(run.gate).toBe("tick");
  expect(run.roles().slice(-3)).toEqual(["screens", "plan", "checklist"]);
});

test("checklist items are ticked by command or in the file, and the rest block unless waived by name", async () => {
  const run = await begin();
  await run.agreeUntil("tick");
  const message = async (...words: [string, ...string[]]) => (await run.send(...words)).gate.message;
  const open = async (...words: [string, ...string[]]) => (await message(...words)).match(/(?<=⬜ \*\*)\d+/g).join();
  expect(await message("choose", "waive", "all")).toMatch(/waived by name.*CHK001.*CHK002.*CHK003/s);

  // The numbers that the person saw still hold after the file gains an item.
  run.edit("checklists/search.md", (text) =>
    text.replace("- [ ]", "- [ ] CHK009 New?\n- [ ]").replaceAll("\n", "\r\n"),
  );
  const before = run.doc("checklists/search.md");
  expect(await open("choose", "tick", "1")).toBe("9,2,3");
  expect(run.doc("checklists/search.md")).toBe(before.replace("[ ] CHK001", "[x] CHK001"));

  expect(await message("choose", "waive", "chk3: later")).toMatch(/CHK003.*Waived:\*\* later/);
  run.edit("checklists/search.md", (text) => text.replace("[ ] CHK009", "[X] CHK009"));
  expect(await open("approve")).toBe("2");
  await run.send("choose", "tick", "CHK002");
  expect(run.gate).toBe("mode");
  expect(run.doc("checklists/search.md")).toContain("[ ] CHK003");
});

test("the project's design command is used, and a spec edited after the freeze has all that followed it revised", async () => {
  const run = await new ConvergeRun({ ui: true }, commandFile("design")).begin();
  await run.agreeUntil("mode");
  expect(run.calls("design")[0]?.prompt).toContain("The project's design command");

  run.edit("spec.md", (text) => `${text}- **FR-004**: The list screen MUST count the matches.\n`);
  expect((await run.towpath("resume", run.id)).stdout).toContain('Approving has it revised: "Write the design"');
  await run.send("choose", "sequential");
  expect(run.gate).toBe("freeze");
  expect(run.calls("design")[1]?.prompt).toContain("FR-003, FR-004");
  expect(run.calls("implement")).toEqual([]);

  expect((await run.agreeUntil()).status).toBe("completed");
  expect(run.roles().slice(8).join(" ")).toMatch(/^screens design plan checklist tasks analyze implement/);
  expect(run.calls("plan")[1]?.prompt).toContain("+- **FR-004**");
});

test("a fix to a spec without screens has it looked at for screens again, and the mode is asked once", async () => {
  const run = await begin({ mismatches: 1, mismatchIn: "spec.md" });
  await run.agreeUntil("mode");
  expect(run.roles().slice(6)).toEqual(["analyze", "fix", "analyze", "screens", "analyze"]);
  expect((await run.send("choose", "sequential")).status).toBe("completed");
});

test("a fix to the frozen design has it frozen again", async () => {
  const run = await begin({ ui: true, mismatches: 1, mismatchIn: "design.md" });
  await run.agreeUntil("refreeze");
  expect(run.gate).toBe("refreeze");
  expect(run.doc("design.md")).toContain("Fixed:");
  expect(run.calls("implement")).toEqual([]);
});

test("a fix may change a contract", async () => {
  const run = await begin({ mismatches: 1, mismatchIn: "contracts/api.yaml" }, "design=false");
  run.write({ [`${FEATURE}/contracts/api.yaml`]: "paths: {}\n" });
  await run.agreeUntil("mode");
  expect(run.gate).toBe("mode");
  expect(run.doc("contracts/api.yaml")).toContain("Fixed:");
});

test("a setting turns the design off, an ambiguity is asked, and a change request is analysed again", async () => {
  const run = await begin({ ui: true, ambiguity: true }, "design=false");
  expect((await run.agreeUntil()).questions).toMatchObject([{ text: "Are archived notes searched?" }]);
  await run.send("answer", "1b");
  expect(run.doc("spec.md")).toContain("Are archived notes searched? → A: No");
  await run.send("revise", "Use an index");
  expect(run.doc("plan.md")).toContain("Asked for: Use an index");
  expect(run.gate).toBe("mode");
  expect(run.roles().slice(2).join(" ")).toBe("plan checklist tasks analyze settle analyze change analyze");
});

test("analysis gets three attempts, shows each, and is granted more by resuming", async () => {
  const run = await begin({ mismatches: 4 });
  const { problem } = await run.agreeUntil();
  expect(problem.code).toBe("loop.limit");
  expect(problem.detail).toMatch(/Round 3\nFound: Module 3.*\nTried: +Gave the module one name.\nLeft: Module 4/);
  expect(run.calls("fix")).toHaveLength(3);
  expect(run.calls("fix")[0]?.prompt).toContain(`You may change only: \`${FEATURE}/@(plan.md)\``);
  await run.send("resume");
  expect(run.gate).toBe("mode");
});

test("an overlay adds a step and a gate", async () => {
  const edits = [
    { insert_after: "plan", step: { id: "sign-off", type: "gate", message: "Is the plan sound?" } },
    { insert_before: "tests", step: { id: "lint", type: "shell", run: "echo lint >> trace.txt" } },
  ];
  const overlay = {
    ".specify/workflows/overlays/converge/own.yml": stringify({ id: "own", extends: "converge", edits }),
  };
  const run = await new ConvergeRun({}, overlay).begin();
  await run.send("approve");
  expect(run.gate).toBe("sign-off");
  expect((await run.agreeUntil()).status).toBe("completed");
  expect(run.trace()).toEqual(["lint"]);
});
