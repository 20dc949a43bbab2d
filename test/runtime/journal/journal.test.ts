import { expect, test } from "@jest/globals";
import { FileJournal } from "../../../src/runtime/journal/journal.js";

function stored() {
  const texts = new Map<string, string>();
  const files = {
    read: (name) => texts.get(name),
    write: (name, text) => void texts.set(name, text),
    append: (name, text) => void texts.set(name, (texts.get(name) ?? "") + text),
  };
  return { texts, open: () => new FileJournal<any>(files, "run", () => new Date(0)) };
}

const note = (index, size = 3000) => ({ type: "note", index, text: "é".repeat(size) });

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
