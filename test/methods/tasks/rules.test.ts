import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { numberItems } from "../../../src/methods/tasks/checklist-items.js";
import { type ConvergenceFacts, decideConvergence } from "../../../src/methods/tasks/converge-rule.js";
import { namedItems } from "../../../src/methods/tasks/item-names.js";

const ITEMS = ["CHK001", "CHK002", null, "CHK002", "CHK010"].map((id) => ({ id }));

test.each([
  ["ALL.", [0, 1, 2, 3, 4]],
  ["1, 3 and #5", [0, 2, 4]],
  ["２ – 4\r\n`chk10`", [1, 2, 3, 4]],
  ["CHK001: unlike 2", [0]],
])("%j names its items", (text, indexes) => {
  expect(namedItems(text, ITEMS)).toEqual({ indexes });
});

test.each(["", "all but 3", "1 not 2", "0", "6", "4-2", "CHK002", "CHK003"])("%j is refused whole", (text) => {
  expect(namedItems(text, ITEMS)).toEqual({ fault: expect.any(String) });
});

test("whatever is typed, only items that exist are named", () => {
  const words = fc.array(fc.oneof(fc.nat(7).map(String), fc.constantFrom("-", " ", ",", "all", "chk"), fc.string()));
  const holds = (parts: string[]) => {
    const named = namedItems(parts.join(""), ITEMS);
    return "fault" in named || named.indexes.every((index) => index in ITEMS);
  };
  fc.assert(fc.property(words, holds), { seed: 7 });
});

const OLD = "## Phase 1\n- [x] T009 Old\n";
const PHASE = "Phase 2: Convergence";
const old = { id: "T009", done: true, phase: "Phase 1" };
const clean: ConvergenceFacts = {
  before: { snapshot: OLD, ids: ["T009"], requirements: ["FR-001"] },
  text: OLD,
  tasks: [old],
  strays: [],
  claim: { checked: ["fr-001"], findings: [] },
  testsFailed: false,
};
const appended = (task = {}, text = `${OLD}## ${PHASE}\n`): ConvergenceFacts => ({
  ...clean,
  text,
  tasks: [old, { id: "T010", done: false, phase: PHASE, ...task }],
  claim: { checked: [], findings: [{ source: "FR-001", type: "missing", summary: "Absent." }] },
});

test("a clean call converges, and a sound addition is new work", () => {
  expect([decideConvergence(clean), decideConvergence(appended())]).toEqual([
    { outcome: "converged" },
    { outcome: "appended" },
  ]);
});

test.each<[string, ConvergenceFacts]>([
  ["changed src/a.js", { ...clean, strays: ["src/a.js"] }],
  ["task list changed", { ...clean, text: `${OLD}\n` }],
  ["added no task", { ...appended(), text: OLD, tasks: [old] }],
  ["one new Convergence phase", appended({}, `${OLD}- [ ] T010 New\n`)],
  ["one new Convergence phase", appended({ phase: "Phase 2: Polish" })],
  ["higher numbers", appended({ id: "T002" })],
])("a call is inconclusive: %s", (reason, evidence) => {
  expect(decideConvergence(evidence)).toEqual({ outcome: "inconclusive", reason: expect.stringContaining(reason) });
});

test("an item goes by the number in its id, wherever it stands, and the others follow the highest", () => {
  const ids = [null, null, "CHK002", "CHK001", "CHK007", "CHK001"];
  const items = numberItems(ids.map((id, text) => ({ file: "a.md", id, text: String(text), state: "open" })));
  expect(items.map(({ number }) => number)).toEqual([8, 9, 2, 1, 7, 10]);
  expect(["1", "2-7", "10", "3"].map((text) => namedItems(text, items))).toEqual([
    { indexes: [3] },
    { indexes: [2, 4] },
    { indexes: [5] },
    { fault: "There is no item 3." },
  ]);
});
