import type { BaseFailure } from "../../engine/events.js";
import { type Comparison, compareWithBase, type Failure } from "./compare.js";
import type { CommandResult } from "./read-output.js";

/** `as-configured` is the test command itself. `keep-going` also runs what a failure would have stopped. */
export type Mode = "as-configured" | "keep-going";

export interface Trials {
  /** The work has files that the base lacks, such as `.env`, so a test may fail on the base for that alone. */
  isBaseUnlike: boolean;
  /** Undefined when that mode would run nothing more than the first try did. */
  runOnWork(mode: Mode): Promise<CommandResult[] | undefined>;
  /** Undefined when there is no base to run. */
  runOnBase(mode: Mode): Promise<BaseFailure[] | undefined>;
  /** Whether the work brought this test. */
  isNewTest(failure: Failure): Promise<boolean>;
}

/** Whose the failures of a check are. With none added and none old, the check passed on its second try. */
export interface Findings extends Comparison {
  flaky: Failure[];
}

const NEW_AND_FLAKY = "This new test failed, then passed on a second try. Make it pass every time.";

/** Sorts the failures of a first try into old, flaky and the work's own, with as few further runs as that takes. */
export async function examine(first: CommandResult[], trials: Trials): Promise<Findings> {
  const found = await examineIn("as-configured", first, trials);
  if (hasTimedOut(first)) return found;
  if (found.old.length === 0) return found.added.length > 0 ? lookPastBase(found, trials) : found;
  if (found.added.length > 0) return found.cutShort.length > 0 ? lookPastBase(found, trials) : found;
  const whole = await trials.runOnWork("keep-going");
  if (!whole) return found;
  const behind = await examineIn("keep-going", whole, trials);
  const flaky = [...found.flaky, ...behind.flaky];
  // Only the command as it is configured can make the check pass.
  if (behind.old.length === 0) return { ...found, added: behind.added, flaky };
  return { ...behind, flaky };
}

/** A base that fails may have stopped before these tests: the work fixed its lint, or another package failed first. */
async function lookPastBase(found: Findings, trials: Trials): Promise<Findings> {
  const base = await trials.runOnBase("as-configured");
  const whole = base?.length ? await trials.runOnWork("keep-going") : undefined;
  if (!whole) return found;
  const { added, old, cutShort } = compareWithBase(whole, (await trials.runOnBase("keep-going")) ?? []);
  const seen = namesOf([...added, ...old]);
  const isAccountedFor = old.length > 0 && found.added.every(({ name, isCommand }) => isCommand || seen.has(name));
  return isAccountedFor ? { added, old, cutShort, flaky: found.flaky } : found;
}

async function examineIn(mode: Mode, first: CommandResult[], trials: Trials): Promise<Findings> {
  if (first.every(({ ending }) => ending === "passed")) return { added: [], old: [], cutShort: [], flaky: [] };
  const base = (await trials.runOnBase(mode)) ?? [];
  const one = compareWithBase(first, base, trials.isBaseUnlike);
  // A second time-out would cost as long again, and a hang is seldom chance.
  const second = one.added.length > 0 && !hasTimedOut(first) ? await trials.runOnWork(mode) : undefined;
  if (!second) return { ...one, flaky: [] };
  const two = compareWithBase(second, base, trials.isBaseUnlike);
  const [inFirst, inSecond] = [namesOf(one.added), namesOf(two.added)];
  const gone = one.added.filter(({ name }) => !inSecond.has(name));
  // A second try that stopped early, or failed elsewhere, may never have reached them.
  const isConclusive =
    second.every(({ isCutShort }) => !isCutShort) && two.added.every(({ name }) => inFirst.has(name));
  if (!isConclusive) return { ...two, added: [...gone, ...two.added], flaky: [] };
  const found: Findings = { ...two, flaky: [] };
  // Merged as it is, a new test that fails by chance would go on failing for everyone.
  for (const failure of gone) {
    if (await trials.isNewTest(failure))
      found.added.push({ ...failure, output: `${NEW_AND_FLAKY}\n${failure.output}` });
    else found.flaky.push(failure);
  }
  return found;
}

function namesOf(failures: readonly Failure[]): Set<string> {
  return new Set(failures.map(({ name }) => name));
}

function hasTimedOut(results: readonly CommandResult[]): boolean {
  return results.some(({ ending }) => ending === "timeout");
}
