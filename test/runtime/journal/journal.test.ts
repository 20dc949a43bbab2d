import { expect, test } from "@jest/globals";
import * as v from "valibot";
import { RUN_EVENT } from "../../../src/engine/event-schema.js";
import { THREAD_EVENT } from "../../../src/github/thread/event-schema.js";
import { FileJournal } from "../../../src/runtime/journal/journal.js";

function stored(schema: any = v.any()) {
  const texts = new Map<string, string>();
  const files = {
    read: (name) => texts.get(name),
    write: (name, text) => void texts.set(name, text),
    append: (name, text) => void texts.set(name, (texts.get(name) ?? "") + text),
  };
  return { texts, files, open: () => new FileJournal<any>(files, "run", () => new Date(0), schema) };
}

const note = (index, size = 3000) => ({ type: "note", format: 1, index, text: "é".repeat(size) });

test("segments stay small, and large fields come back from files of their own", () => {
  const { texts, open } = stored();
  const journal = open();
  const events = Array.from({ length: 200 }, (_, index) => note(index, index % 50 ? 3000 : 2_000_000));
  for (const event of events) journal.append(event);
  expect([...open().read()]).toMatchObject(events);
  const segments = [...texts].filter(([name]) => name.endsWith(".jsonl"));
  expect(segments.length).toBeGreaterThan(3);
  for (const [, text] of segments) expect(Buffer.byteLength(text)).toBeLessThan(300_000);
});

test("a reader sees an unbroken history while a writer fills the segment and begins the next", () => {
  const { open } = stored();
  const writer = open();
  writer.append(note(0));
  const seen = [];
  for (const { index } of open().read()) {
    seen.push(index);
    if (index === 0) for (let more = 1; more < 100; more++) writer.append(note(more));
  }
  expect(seen).toEqual([...seen.keys()]);
});

const STARTED = {
  type: "started",
  format: 1,
  runId: "r",
  workflow: { root: { id: "w", name: "W", dir: ".", document: {} }, callees: [], customSteps: {} },
  ...{ inputs: {}, typed: [], untrusted: [], roots: {}, config: {} },
};
const OPENED = { type: "opened", format: 1, kind: "issue", since: "2030-01-01" };

/** A journal with these events as its lines, which nothing has checked. */
function written(schema, ...events) {
  const { texts, open } = stored(schema);
  const lines = events.map((event, index) => `${JSON.stringify({ n: index + 1, at: "2030-01-01", ...event })}\n`);
  texts.set("run/0.jsonl", lines.join(""));
  return { texts, open };
}

test.each([
  ["type", RUN_EVENT, { type: "unheard-of" }],
  ["at", RUN_EVENT, { type: "resumed", at: 5 }],
  ["result", RUN_EVENT, { type: "finished", path: "a" }],
  ["result.output", RUN_EVENT, { type: "finished", path: "a", result: { status: "completed" } }],
  ["result.status", RUN_EVENT, { type: "finished", path: "a", result: { status: "fine", output: {} } }],
  ["decision.by", RUN_EVENT, { type: "decided", path: "a", decision: { choice: "ok", by: "ann", via: "person" } }],
  ["problem", RUN_EVENT, { type: "stopped", status: "paused" }],
  ["budget.cost", RUN_EVENT, { type: "budgeted", budget: { cost: Number.POSITIVE_INFINITY } }],
  ["effect.body", THREAD_EVENT, { type: "owed", key: "k", effect: { kind: "comment" } }],
  ["job.runId", THREAD_EVENT, { type: "leased", job: { runId: "1", attempt: 1 } }],
])('an event with no valid "%s" is neither read nor written', (field, schema, event) => {
  const first = schema === RUN_EVENT ? STARTED : OPENED;
  const fault = `event 2 of run has no valid "${field}"`;
  expect(() => [...written(schema, first, event).open().read()]).toThrow(fault);

  const { open } = stored(schema);
  const journal = open();
  journal.append(first);
  expect(() => journal.append(event)).toThrow(fault);
  journal.append(first);
  expect([...open().read()]).toHaveLength(2);
});

test("a field that this release does not know is kept, and a newer format is named as that whatever its shape", () => {
  expect([
    ...written(RUN_EVENT, { ...STARTED, later: 1 })
      .open()
      .read(),
  ]).toMatchObject([{ later: 1 }]);
  expect(() => [...written(RUN_EVENT, { type: "begun", format: 99 }).open().read()]).toThrow("saved in format 99");
});

test("a large field is checked when it is read, and not read before", () => {
  const { texts, open } = stored(RUN_EVENT);
  const journal = open();
  const long = "x".repeat(5000);
  journal.append(STARTED);
  journal.append({ type: "finished", path: "a", result: { status: "completed", output: long, notes: [long] } });
  texts.set("run/parts/0/2-notes.json", "[1]");
  const [, { result }] = open().read();
  expect(result.output).toBe(long);
  expect(() => result.notes).toThrow("The saved run is damaged");
});

test.each([0, 5])("an event that a full disk cut off after %i bytes does not damage the next", (bytes) => {
  const { files, open } = stored();
  const journal = open();
  journal.append(note(0, 1));
  const { append } = files;
  files.append = (name, text) => {
    files.append = append;
    append(name, text.slice(0, bytes));
    throw new Error("ENOSPC");
  };
  expect(() => journal.append(note(1, 1))).toThrow("ENOSPC");
  journal.append(note(2, 1));
  expect([...open().read()].map(({ index }) => index)).toEqual([0, 2]);
});
