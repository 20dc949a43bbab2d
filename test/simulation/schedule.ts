import { Invariants } from "./invariants.js";
import { People } from "./people.js";
import { CALM, World } from "./world.js";

const MAX_MOVES = 16;

/** One seeded history: people act while faults strike; then the faults stop, the sweep runs, and the run is finished. */
export async function runSchedule(seed: number, folder: string) {
  const world = new World(seed, folder);
  const { dice, time } = world;
  const people = new People(world);
  const invariants = new Invariants(world, people);
  const sweep = async () => {
    const before = world.counts.job ?? 0;
    time.now += 3600_000;
    world.start({ kind: "sweep" });
    await time.drain();
    return (world.counts.job ?? 0) - before - 1;
  };
  world.weather = {
    event: dice.pick([0, 0.1, 0.4]),
    effect: dice.pick([0, 0.02, 0.08]),
    kill: dice.pick([0, 0.004, 0.015]),
    shortJob: dice.pick([0, 0, 0.3]),
  };
  try {
    people.label();
    let at = 0;
    for (let left = dice.between(2, 10); left > 0; left--) {
      at += dice.between(0, dice.pick([1500, 30_000, 90_000, 90_000]));
      time.after(at, () => people.act());
    }
    await time.drain();

    world.weather = CALM;
    world.note("The faults stop.");
    await sweep();
    invariants.atRest();
    for (let moves = 0; moves < MAX_MOVES; moves++) {
      time.now += 60_000;
      // Few runs get far while faults strike, and only a late push can make an approval stale.
      if (moves < 4 && dice.chance(0.2)) people.act("push");
      else if (!people.proceed()) break;
      await time.drain();
    }
    invariants.atRest();
    invariants.finished();
    world.expect((await sweep()) === 0, "the sweep starts a job for a run at rest");
  } catch (error) {
    world.expect(false, (error as Error).stack ?? "");
  }
  return world;
}
