import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { decodeMapping } from "../../src/workflow/value.js";
import { stepLists } from "./random-workflow.js";
import { World } from "./world.js";

const SEEDED = { seed: 20_270_102, numRuns: 150 };

test("a run that dies at any event, even in mid-write, ends as a straight run does", async () => {
  const deaths = fc.array(fc.record({ after: fc.nat(12), torn: fc.boolean() }), { minLength: 1, maxLength: 12 });
  await fc.assert(
    fc.asyncProperty(stepLists, deaths, async (steps, plan) => {
      const straight = await new World(steps).finish();
      const world = new World(steps);
      for (const { after, torn } of plan) await world.dieAfter(after, torn);
      await world.finish();
      expect(world.results()).toEqual(straight.results());
      expect(world.redone).toEqual([]);
      expect(new Set(world.performed)).toEqual(new Set(straight.performed));
      if (!world.concurrent) expect([...new Set(world.performed)]).toEqual([...new Set(straight.performed)]);
    }),
    SEEDED,
  );
});

test("a run that is interrupted at any event ends as a straight run does", async () => {
  await fc.assert(
    fc.asyncProperty(stepLists, fc.array(fc.nat(12), { minLength: 1, maxLength: 12 }), async (steps, plan) => {
      const straight = await new World(steps).finish();
      const world = new World(steps);
      for (const after of plan) await world.interruptAfter(after);
      await world.finish();
      expect(world.results()).toEqual(straight.results());
      expect(world.performed.toSorted()).toEqual(straight.performed.toSorted());
    }),
    SEEDED,
  );
});

test("the state folded from the journal equals the state that wrote it", async () => {
  await fc.assert(
    fc.asyncProperty(stepLists, async (steps) => {
      const world = await new World(steps).finish();
      const live = world.run.state;
      expect(live.stop?.status).toBe("completed");
      expect(world.reopen().state).toEqual(live);
    }),
    SEEDED,
  );
});

test("going back drops exactly what followed, apart from other fan-out items, and does only that again", async () => {
  await fc.assert(
    fc.asyncProperty(stepLists, fc.nat(), async (steps, pick) => {
      const world = await new World(steps).finish();
      const before = [...world.run.state.visits.values()];
      const results = world.results();
      const leaves = before.filter(({ stepType }) => stepType === "shell" || stepType === "gate");
      fc.pre(leaves.length > 0);
      const target = leaves[pick % leaves.length];
      const otherItems = before
        .filter(({ stepType, path }) => stepType === "fan-out" && target.path.startsWith(`${path}:`))
        .flatMap(({ path, result }) =>
          (decodeMapping(result.output).get("items") as unknown[]).map((_, index) => `${path}:${index}:`),
        )
        .filter((item) => !target.path.startsWith(item));
      const stays = (visit) =>
        before.indexOf(visit) < before.indexOf(target) || otherItems.some((item) => visit.path.startsWith(item));

      world.run.record({ type: "rewound", path: target.path });
      expect([...world.reopen().state.visits.keys()]).toEqual(before.filter(stays).map(({ path }) => path));

      world.performed.length = 0;
      await world.finish();
      const again = leaves.filter((visit) => !stays(visit) && visit.stepType === "shell" && !visit.result.problem);
      expect(world.performed.toSorted()).toEqual(again.map(({ path }) => path).toSorted());
      expect(world.results()).toEqual(results);
    }),
    SEEDED,
  );
});
