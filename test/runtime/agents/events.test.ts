import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { ADAPTERS } from "../../../src/runtime/agents/adapters.js";

const TYPES = [
  "system",
  "assistant",
  "result",
  "item.completed",
  "turn.failed",
  "message",
  "tool_use",
  "error",
  "text",
];
const FIELDS = [
  "message",
  "item",
  "part",
  "data",
  "error",
  "usage",
  "modelUsage",
  "modelMetrics",
  "stats",
  "result",
  "status",
];

test.each([...ADAPTERS.values()])("$name makes a sound report of any JSON", (adapter) => {
  const event = fc.record(
    {
      type: fc.constantFrom(...TYPES),
      ...Object.fromEntries(FIELDS.map((field) => [field, fc.jsonValue({ maxDepth: 2 })])),
    },
    { requiredKeys: [] },
  );

  fc.assert(
    fc.property(fc.array(fc.oneof(event, fc.jsonValue()), { maxLength: 5 }), (events) => {
      const report = { text: "", inputTokens: 0, outputTokens: 0, progress() {} };
      for (const one of events) adapter.read(one, report);
      expect(typeof report.text).toBe("string");
      expect(Number.isFinite(report.inputTokens + report.outputTokens)).toBe(true);
    }),
    { seed: 1, numRuns: 100 },
  );
});
