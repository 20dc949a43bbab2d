import type { ThreadEvent, Topic } from "./events.js";
import { parseReplyKey } from "./markers.js";

/**
 * Version 0.1.0 stored no topics, and told its effects apart by the shapes of their keys. These are those shapes. They
 * describe stored data, so they never change.
 */
const TOPICS_BY_KEY: readonly [RegExp, (first: string, second: string) => Topic][] = [
  [/^ask-\w+-\d+$/, () => ({ kind: "announcement" })],
  [/^stop-\w+-\d+$/, () => ({ kind: "stop" })],
  [/^(?:done|ready)-(\w+)-(\d+)$/, (runId, length) => ({ kind: "completion", runId, length: Number(length) })],
  [/^report-(\w+)-([^/]+)\/\d+$/, (runId, step) => ({ kind: "report", runId, step: decodeURIComponent(step) })],
  [/^ci-(\w+)-\w+$/, (runId) => ({ kind: "ci", runId })],
  [/^merge-(\w+)-(\w+)$/, (runId, commit) => ({ kind: "merge", runId, commit })],
  [/^held-(\w+-\d+|click\/(?:[^/]+\/){5}\w+)-[^/]+$/, (input) => ({ kind: "held", input })],
];

/** Fills in what an earlier version did not store. It changes the event in place, since a copy would read its large parts. */
export function migrateThreadEvent(event: ThreadEvent): void {
  if (event.type === "owed") event.topic ??= topicOfKey(event.key);
}

function topicOfKey(key: string): Topic | undefined {
  for (const [shape, toTopic] of TOPICS_BY_KEY) {
    const match = shape.exec(key);
    if (match) return toTopic(match[1] ?? "", match[2] ?? "");
  }
  return parseReplyKey(key);
}
