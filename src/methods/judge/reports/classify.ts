import { stripVTControlCharacters } from "node:util";
import { fromRoot, type TestFailure } from "./test-case.js";

const MAX_MESSAGE = 2000;

const ASSERTION =
  /^(?:[\w.]*(?:Assert\w*|ComparisonFailure|ExpectationNotMet\w*|ExpectationFailed\w*|Xunit\.Sdk\.\w+)\b|assert[ .(]|(?:Error: )?expect[.(]|Error: Snapshot .* mismatched|Error: promise (?:resolved|rejected) .* instead of|Failed: (?!Timeout))/;
const TIMEOUT = /Exceeded timeout|(?:Test|Hook) timed out|^Failed: Timeout|Timeout(?:Exception|Error)|TestTimedOut/i;
const SYNTAX =
  /^(?:Syntax|Indentation|Tab|Parse)Error|unexpected token|Transform failed|Parse failure|Failed to parse|\bTS\d{4}\b/i;
const ABSENT = [
  /(?:Cannot find (?:module|package)|No module named|Failed to resolve import) ['"](?<module>[^'"]+)/,
  /(?:Failed to load url|Could not locate module) (?<module>\S+)/,
  /module '(?<module>[^']+)' (?:does not provide an export named|has no attribute) '(?<symbol>[^']+)/,
  /(?:Named export '(?<symbol>[^']+)' not found\. The requested module|cannot import name '(?<name>[^']+)' from) '(?<module>[^']+)/,
  /^AttributeError: (?!'NoneType').* has no attribute '(?<symbol>[^']+)/,
  /^TypeError\b.*?(?<symbol>[\p{L}\d_$]+)\)? is not a (?:function|constructor)/u,
  /\bTS2305\b.*Module '"(?<module>[^"]+)"' has no exported member '(?<symbol>[^']+)/,
];

export function messageOf(text: string): string {
  return stripVTControlCharacters(text.trim().slice(0, MAX_MESSAGE * 2)).slice(0, MAX_MESSAGE);
}

/** Classes an error written as `Type: message`. Only its first line counts: the rest may quote the test's own code. */
export function classify(error: string, root: string): TestFailure {
  const message = messageOf(error);
  const first = message.split("\n", 1)[0] ?? "";
  if (ASSERTION.test(first)) return { kind: "assertion", message };
  if (TIMEOUT.test(first)) return { kind: "broken", why: "timeout", message };
  for (const pattern of ABSENT) {
    const found = pattern.exec(first)?.groups;
    if (!found) continue;
    const module = found.module?.startsWith("/") ? `./${fromRoot(root, found.module)}` : found.module;
    return { kind: "absent", module, symbol: found.symbol ?? found.name, message };
  }
  if (SYNTAX.test(first)) return { kind: "broken", why: "syntax", message };
  return { kind: "broken", why: /^[\w.]*(?:Error|Exception)\b/.test(first) ? "crash" : "unknown", message };
}

/** A failure outside a test's body says nothing of what the test asserts. */
export function outsideTest(failure: TestFailure): TestFailure {
  return failure.kind === "assertion" ? { kind: "broken", why: "setup", message: failure.message } : failure;
}
