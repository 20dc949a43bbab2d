import { z } from "zod";
import { messageOf } from "./classify.js";
import { failed, type TestCase, type TestFailure, type TestOutcome, unreadable } from "./test-case.js";

const event = z.object({
  Action: z.string(),
  Package: z.string().default(""),
  ImportPath: z.string().default(""),
  Test: z.string().optional(),
  Output: z.string().default(""),
  FailedBuild: z.string().optional(),
});

interface Running {
  file: string;
  name: string;
  output: string;
  end?: string;
}

const ABSENT =
  /undefined: (?<symbol>[\w.]+)|has no field or method (?<member>\w+)|unknown field (?<field>\w+)|(?:provides|providing) package (?<module>[^\s;:]+)|package (?<standard>\S+) is not in std/;

/** What `go test -json` prints. Go gives no kind of failure: a test that fails without a panic has asserted. */
export function readGo(text: string): TestCase[] {
  const events = text.split("\n").flatMap(eventOn);
  if (events.length === 0) throw unreadable("the output of go test -json", messageOf(text));
  const tests: Running[] = [];
  const latest = new Map<string, Running>();
  const outputs = new Map<string, string>();
  const packages: TestCase[] = [];
  const hasFailure = new Set<string>();
  for (const { Action, Package, ImportPath, Test, Output, FailedBuild } of events) {
    if (Test === undefined) {
      const key = Package || `build ${ImportPath}`;
      outputs.set(key, (outputs.get(key) ?? "") + Output);
      if (Action !== "fail" || hasFailure.has(Package)) continue;
      const output = outputs.get(FailedBuild ? `build ${FailedBuild}` : Package) ?? "";
      const failure = FailedBuild ? buildFailure(output) : (crashIn(output) ?? broken("unknown", output));
      packages.push({ file: Package, name: Package, scope: "file", ...failed(failure) });
      continue;
    }
    const key = `${Package} ${Test}`;
    const test = (Action !== "run" && latest.get(key)) || { file: Package, name: Test, output: "" };
    if (latest.get(key) !== test) tests.push(test);
    latest.set(key, test);
    if (!/^\s*(?:===|---) [A-Z]+/.test(Output)) test.output += Output;
    if (/^(?:pass|fail|skip)$/.test(Action)) test.end = Action;
    if (Action === "fail") hasFailure.add(Package);
  }
  // A sub-test's panic is printed under the top-level test.
  const outcomeOf = ({ file, name, output, end }: Running): TestOutcome => {
    if (end === "pass" || end === "skip") return { status: end === "pass" ? "passed" : "skipped" };
    const crash = crashIn(output) ?? crashIn(latest.get(`${file} ${name.split("/", 1)[0]}`)?.output ?? "");
    return failed(crash ?? (end ? { kind: "assertion", message: messageOf(output) } : broken("crash", output)));
  };
  return [
    ...tests.map((test): TestCase => ({ file: test.file, name: test.name, scope: "test", ...outcomeOf(test) })),
    ...packages,
  ];
}

function eventOn(line: string): z.infer<typeof event>[] {
  // Go also prints plain lines, such as those about downloads.
  if (!line.startsWith("{")) return [];
  try {
    return [event.parse(JSON.parse(line))];
  } catch {
    throw unreadable("the output of go test -json", messageOf(line));
  }
}

function crashIn(output: string): TestFailure | undefined {
  const found = /^(?:panic|fatal error): (test timed out)?/m.exec(output);
  return found ? broken(found[1] ? "timeout" : "crash", output.slice(found.index)) : undefined;
}

/** Absent only if everything that the compiler objects to is something missing. */
function buildFailure(output: string): TestFailure {
  const errors = output.split("\n").filter((line) => /^\S+\.go:\d+/.test(line) && !line.endsWith("too many errors"));
  const found = errors.every((line) => ABSENT.test(line)) ? ABSENT.exec(output)?.groups : undefined;
  if (!found) return broken("syntax", output);
  const symbol = found.symbol ?? found.member ?? found.field;
  return { kind: "absent", module: found.module ?? found.standard, symbol, message: messageOf(output) };
}

function broken(why: "syntax" | "timeout" | "crash" | "unknown", output: string): TestFailure {
  return { kind: "broken", why, message: messageOf(output) };
}
