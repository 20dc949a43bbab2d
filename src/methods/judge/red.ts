import type { Criterion } from "../specs/model.js";
import { describeResult, type Examiner, type Result, type Test } from "./examiner.js";
import type { Subject } from "./test-bed.js";

/** A test as its author hands it in. */
export interface Submission extends Test {
  kind: Criterion["kind"];
  /** The same file with other inputs. */
  heldBack: string;
  /** The author says that the code does this already. */
  alreadyMet: boolean;
}

export interface RedCheck {
  examiner: Examiner;
  /** The code to try the tests on, each with the tests in it: the present code first, then earlier states. */
  subjects: readonly Subject[];
  /** Do-nothing product files, by path. */
  stubs: ReadonlyMap<string, string>;
  /** The files of all criteria's tests. */
  others: readonly string[];
  repeats: number;
}

/** No `red` and no `fault`: a test that rightly passes from the start. */
export type Finding = { red?: { kind: "assertion" | "absent"; commit: string }; fault?: string };

type Colour = "passed" | "assertion" | "absent" | { fault: string };

/** Whether each test fails for the right reason, by criterion. */
export async function showRed(check: RedCheck, tests: readonly Submission[]): Promise<Map<string, Finding>> {
  const findings = new Map<string, Finding>();
  let passing = tests;
  for (const [index, subject] of check.subjects.entries()) {
    const colours = await coloursOn(check, subject, passing);
    for (const test of passing) {
      const finding = findingOf(test, colours.get(test.id) as Colour, subject.commit);
      // Earlier code may lack what any test needs. That is no fault of this test.
      if (index === 0 || finding.red) findings.set(test.id, finding);
    }
    passing = passing.filter(
      ({ id, kind }) => kind !== "unchanged" && (index > 0 ? !findings.get(id)?.red : colours.get(id) === "passed"),
    );
  }
  return findings;
}

function findingOf({ kind, alreadyMet }: Submission, colour: Colour, commit: string): Finding {
  if (typeof colour === "object") return colour;
  if (kind === "unchanged")
    return colour === "passed" ? {} : { fault: "fails, but it describes behaviour that works today, so it must pass." };
  if (colour !== "passed") return { red: { kind: colour, commit } };
  if (alreadyMet && kind !== "expected") return {};
  return {
    fault:
      "passes before anything is built, so it can prove nothing. Make it fail for as long as the criterion is not met.",
  };
}

async function coloursOn(
  check: RedCheck,
  subject: Subject,
  tests: readonly Submission[],
): Promise<Map<string, Colour>> {
  const { examiner, others, repeats } = check;
  if (tests.length === 0) return new Map();
  const colours = await classed(check, subject, tests);
  const isSound = ({ id }: Test): boolean => typeof colours.get(id) === "string";
  for (let round = 1; round < repeats; round++) {
    for (const [id, result] of await examiner.apart(subject, tests.filter(isSound), others, round)) {
      if ((result.status === "passed") !== (colours.get(id) === "passed"))
        colours.set(id, { fault: "is flaky: on the same code it passed once and failed once." });
    }
  }
  const sound = tests.filter(isSound);
  const tree = await examiner.git.write(
    subject.tree,
    sound.map(({ file, heldBack }) => [file, heldBack]),
  );
  for (const [id, colour] of await classed(check, { ...subject, tree }, sound)) {
    if (typeof colour === "object") colours.set(id, { fault: `has a held-back version that ${colour.fault}` });
    else if ((colour === "passed") !== (colours.get(id) === "passed"))
      colours.set(id, {
        fault: "and its held-back version disagree: on the same code one passes and the other fails.",
      });
  }
  return colours;
}

/** A test that fails for want of code says nothing of its assertions, so it must also fail by one against stubs. */
async function classed(
  { examiner, others, stubs }: RedCheck,
  subject: Subject,
  tests: readonly Submission[],
): Promise<Map<string, Colour>> {
  const results = await examiner.apart(subject, tests, others);
  const mayBeAbsent = tests.filter(({ id, kind }) => {
    const result = results.get(id);
    if (kind !== undefined || stubs.size === 0 || result?.status !== "failed") return false;
    return result.failure.kind === "absent" || (result.failure.kind === "broken" && result.failure.why !== "timeout");
  });
  const stubbed = mayBeAbsent.length > 0 && { ...subject, tree: await examiner.git.write(subject.tree, stubs) };
  const withStubs = stubbed ? await examiner.apart(stubbed, mayBeAbsent, others) : new Map<string, Result>();
  return new Map(
    tests.map((test) => [test.id, colourOf(test, results.get(test.id) as Result, withStubs.get(test.id))]),
  );
}

export function isAssertion(result: Result | undefined): boolean {
  return result?.status === "failed" && result.failure.kind === "assertion";
}

function colourOf({ kind }: Submission, result: Result, withStubs: Result | undefined): Colour {
  if (result.status === "passed") return "passed";
  if (isAssertion(result)) return "assertion";
  if (isAssertion(withStubs)) return "absent";
  if (withStubs)
    return { fault: `must fail by an assertion against your stubs, but there it ${describeResult(withStubs)}` };
  const isAbsent = kind === undefined && result.status === "failed" && result.failure.kind === "absent";
  const verdict = isAbsent
    ? "needs code that is absent, and no stubs were given"
    : "is broken, for it must fail by an assertion";
  return { fault: `${verdict}. It ${describeResult(result)}` };
}
