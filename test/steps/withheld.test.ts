import { expect, test } from "@jest/globals";
import type { RunEvent, Stamped, Started, Withheld } from "../../src/engine/events.js";
import { Run } from "../../src/engine/run.js";
import { listWithheld } from "../../src/steps/withheld.js";

test("work that was set aside stays listed after the step has run again", () => {
  const journal = {
    read: () => [],
    append: <Event extends RunEvent>(event: Event) => ({ ...event, at: "" }) as Stamped<Event>,
  };
  const run = Run.start(journal, { type: "started", inputs: {}, typed: [], untrusted: [] } as unknown as Started);
  const stash: Withheld = { path: "a", reason: "side-commit", commit: "1".repeat(40) };
  const branch: Withheld = { path: "b", reason: "side-commit", commit: "2".repeat(40) };
  const rounds: (Withheld[] | undefined)[] = [[stash, { path: "dist/", reason: "ignored" }], [branch], undefined];
  for (const withheld of rounds) {
    run.record({ type: "entered", path: "build", stepId: "build", stepType: "prompt", label: "build" });
    run.record({ type: "worked", path: "build", work: { changed: ["a"], withheld } });
    run.record({ type: "rewound", path: "build" });
  }
  expect(listWithheld(run.state)).toEqual([stash, branch]);
});
