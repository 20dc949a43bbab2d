import Sequencer from "@jest/test-sequencer";

/** Jest goes by a file's size until it has timed it, and these are short files that take long. */
const SLOW = [
  /playground|converge|simulation|real\/agents|runners/,
  /gates|catalog\.|judge-|spec-plan-build|faults|conformance/,
];

function rank({ path, context }) {
  const index = SLOW.findIndex((pattern) => pattern.test(path.slice(context.config.rootDir.length)));
  return index < 0 ? SLOW.length : index;
}

/** Starts the slowest files first, so that no core is left alone with one at the end. */
export default class SlowFirst extends Sequencer {
  async sort(tests) {
    return (await super.sort(tests)).toSorted((a, b) => rank(a) - rank(b));
  }
}
