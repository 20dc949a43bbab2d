import Sequencer from "@jest/test-sequencer";

/** Slowest first. Jest goes by a file's size until it has timed it, and many of these are short. */
const SLOW = [
  "real/agent",
  "real/scenarios/runners",
  "e2e/advice",
  "e2e/playground",
  "e2e/gates",
  "e2e/converge",
  "e2e/notifications",
  "e2e/simulation",
  "e2e/ask",
  "e2e/hints",
  "e2e/odd-trees",
  "e2e/judge-",
  "e2e/spec-plan-build",
  "e2e/old-failures",
  "e2e/ci-as-checks",
  "e2e/lfs",
  "e2e/submodules",
  "e2e/faults",
  "e2e/evidence",
  "e2e/changed-documents",
  "e2e/going-back",
  "e2e/restart",
  "e2e/catalog.",
  "e2e/main-job",
  "e2e/approvals-table",
  "e2e/init",
  "scenarios/main-job",
  "scenarios/",
  "conformance/",
  "simulation/",
];

function rank({ path }) {
  const index = SLOW.findIndex((start) => path.includes(`/test/${start}`));
  return index < 0 ? SLOW.length : index;
}

/** Starts the slowest files first, so that no core is left alone with one at the end. */
export default class SlowFirst extends Sequencer {
  async sort(tests) {
    return (await super.sort(tests)).toSorted((a, b) => rank(a) - rank(b));
  }
}
