import { expect, test } from "@jest/globals";
import { hiddenRefName, parseHiddenRef } from "../../../src/github/thread/hidden-refs.js";
import { readThread } from "../../../src/github/thread/read-journal.js";
import { FolderFiles } from "../../../src/runtime/journal/folder-files.js";

const AT = "2027-01-02T06:21:24.077Z";
const COMMIT = "e1470eac8f1b95fd17a1cbeccc9fa03e8cc5b310";
const CLICK = `click/approve/98447dde/10/${COMMIT}/a-writer/0123456789ab`;
const runId = "98447dde";
const now = () => new Date(AT);

/** A thread with one delivered effect, whose body is in a file that is missing, so that reading it would throw. */
function threadWith(owed: object) {
  const events = [
    { type: "opened", format: 1, kind: "issue", since: AT },
    { type: "owed", $files: { effect: "parts/0/2-effect.json" }, ...owed },
    { type: "delivered", key: owed.key },
  ];
  const text = events.map((event, index) => `${JSON.stringify({ n: index + 1, at: AT, ...event })}\n`).join("");
  return readThread({ read: (name) => (name === "thread/0.jsonl" ? text : undefined) }, now).thread;
}

test.each([
  ["ask-98447dde-0", { kind: "announcement" }],
  ["stop-98447dde-31", { kind: "stop" }],
  ["done-98447dde-40", { kind: "completion", runId, length: 40 }],
  ["ready-98447dde-40", { kind: "completion", runId, length: 40 }],
  ["report-98447dde-final-review%2F2/17", { kind: "report", runId, step: "final-review/2" }],
  [`ci-98447dde-${COMMIT}`, { kind: "ci", runId }],
  [`merge-98447dde-${COMMIT}`, { kind: "merge", runId, commit: COMMIT }],
  ["held-commented-31-github.unavailable", { kind: "held", input: "commented-31" }],
  ["held-review_dismissed-7-gate.team-unreadable", { kind: "held", input: "review_dismissed-7" }],
  [`held-${CLICK}-config.invalid`, { kind: "held", input: CLICK }],
  ["reply-commented-31", { kind: "reply", input: "commented-31" }],
  [`reply-${CLICK}`, { kind: "reply", input: CLICK }],
  ["denied-2027-01-02/some-one/labeled-5", { kind: "denial", day: "2027-01-02", by: "some-one", input: "labeled-5" }],
  ["outdate-ask-98447dde-0", undefined],
  ["remind-ask-98447dde-0-1", undefined],
  ["reviewers-98447dde-10", undefined],
  [`unmerge-98447dde-${COMMIT}`, undefined],
  [`off-merge-98447dde-${COMMIT}`, undefined],
  [`abandoned-merge-98447dde-${COMMIT}`, undefined],
  ["react-commented-31", undefined],
])("version 0.1.0's key %s gets its topic, and stays delivered", (key, topic) => {
  const thread = threadWith({ key });
  expect(thread.topics.get(key)).toEqual(topic);
  expect([thread.delivered.has(key), thread.outbox.size]).toEqual([true, 0]);
});

test("a stored topic counts, whatever its key looks like", () => {
  const key = "ask-98447dde-0";
  expect(threadWith({ key, topic: { kind: "stop" } }).topics.get(key)).toEqual({ kind: "stop" });
});

test("a hidden branch that version 0.1.0 stored has its announcement", () => {
  const { thread, run } = readThread(new FolderFiles("test/fixtures/format-1/hidden-branch"), now);
  expect([...thread.topics]).toEqual([["ask-98447dde-0", { kind: "announcement" }]]);
  expect(run.state.stop.status).toBe("waiting");
});

test.each([
  ["runs/12", { kind: "journal", number: 12 }],
  ["sessions/12", { kind: "sessions", number: 12 }],
  ["work/12/98447dde/unpushed", { kind: "unpushed", number: 12, runId }],
  ["work/12/98447dde/item-unpushed", { kind: "worktree", number: 12, runId, worktree: "unpushed" }],
])("the hidden ref %s keeps its stored name", (name, ref) => {
  expect(parseHiddenRef(name)).toEqual(ref);
  expect(hiddenRefName(ref)).toBe(name);
});
