import { Invariants } from "./invariants.js";
import { People } from "./people.js";
import { LATE_WHIMS, WHIMS } from "./whims.js";
import { CALM, World } from "./world.js";

const MAX_MOVES = 30;
/** Towpath tries a place three times before it pauses. */
const MAX_SWEEPS_IN_A_FAULT = 3;

/** One seeded history: people act while faults strike; then the faults stop, the sweep runs, and the run is finished. */
export async function runSchedule(seed: number, folder: string) {
  const world = new World(seed, folder);
  const { dice, time } = world;
  const people = new People(world);
  const invariants = new Invariants(world, people);

  /** Returns how many jobs it started. */
  async function sweep() {
    const before = world.counts.job ?? 0;
    time.now += 3600_000;
    world.start({ kind: "sweep" });
    await time.drain();
    return (world.counts.job ?? 0) - before - 1;
  }

  async function settle() {
    await time.drain();
    // No event tells of a fault that ended a job, of a base that was rewritten, or of a pull request that has conflicts.
    for (let left = MAX_SWEEPS_IN_A_FAULT; left > 0 && world.needsSweep; left--) {
      world.needsSweep = false;
      await sweep();
    }
    time.now += 60_000;
  }

  async function playUnderFaults() {
    world.weather = {
      event: dice.pick([0, 0.1, 0.4]),
      effect: dice.pick([0, 0.02, 0.08]),
      kill: dice.pick([0, 0.004, 0.015]),
      shortJob: dice.pick([0, 0, 0.3]),
    };
    if (!people.pull) people.label();
    let at = 0;
    for (let left = dice.between(2, 10); left > 0; left--) {
      at += dice.between(0, dice.pick([1500, 30_000, 90_000, 90_000]));
      time.after(at, () => people.act(dice.weighted(WHIMS)));
    }
    await time.drain();
    world.weather = CALM;
    world.note("The passing faults stop.");
    world.needsSweep = false;
    await sweep();
    await settle();
  }

  try {
    // Few runs get far while faults strike, so some have a calm start, as far as a gate or the green roll-up.
    for (let left = dice.pick([0, 0, 0, 1, 2, 3]); left > 0; left--) {
      if (!people.proceed()) people.label();
      await settle();
    }
    await playUnderFaults();
    invariants.atRest();
    let whims = dice.between(0, 2);
    for (let moves = 0; moves < MAX_MOVES && world.broken.length === 0; moves++) {
      const isFinished = people.status.includes(": finished");
      if (whims > 0 && dice.chance(isFinished ? 0.8 : 0.25)) {
        whims -= 1;
        const whim = dice.weighted(LATE_WHIMS);
        const expectNoChange = whim === "rename default branch" && invariants.noteStanding();
        people.act(whim);
        await settle();
        if (expectNoChange) expectNoChange();
      } else if (people.proceed()) await settle();
      else break;
      invariants.atRest();
    }
    invariants.finished();
    world.expect((await sweep()) === 0, "the sweep starts a job for a run at rest");
  } catch (error) {
    world.expect(false, (error as Error).stack ?? "");
  }
  return world;
}
