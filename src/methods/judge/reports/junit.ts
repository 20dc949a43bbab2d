import { classify, messageOf, outsideTest } from "./classify.js";
import { type Element, type JunitCase, parseJunitCases } from "./junit-xml.js";
import { failed, fromRoot, type TestCase, type TestFailure, type TestOutcome } from "./test-case.js";

/** Where one runner puts a test's file and name, and how it words a failure. */
interface Dialect {
  identify(test: JunitCase, name: string): { file: string | undefined; groups: string[]; isFile: boolean };
  failure(fault: Element, root: string): TestFailure;
}

const suiteNames = ({ suites }: JunitCase): string[] => suites.flatMap(({ attributes }) => attributes.name || []);
const typed = ({ attributes: { type, message }, text }: Element): string =>
  message ? [type, message].filter(Boolean).join(": ") : text || (type ?? "");

const DIALECTS = {
  vitest: {
    identify: ({ attributes: { classname } }, name) => ({ file: classname, groups: [], isFile: name === classname }),
    failure: (fault, root) => classify(typed(fault), root),
  },
  node: {
    // Node 20 names a file only when the file as a whole is the case.
    identify: (test, name) => {
      const { file } = test.attributes;
      const isFile =
        test.suites.length === 0 &&
        /\.[cm]?[jt]s$/.test(name) &&
        (file ?? name).endsWith(name) &&
        (!!file || name.startsWith("/"));
      return { file: file ?? (isFile ? name : undefined), groups: suiteNames(test), isFile };
    },
    failure: ({ attributes: { type, message = "" }, text }, root) => {
      if (type === "testTimeoutFailure") return { kind: "broken", why: "timeout", message };
      if (type === "hookFailed" || type === "cancelledByParent") return { kind: "broken", why: "setup", message };
      const cause = /^ {2}cause: \[?(\w+)/m.exec(text)?.[1];
      return classify(cause ? `${cause}: ${message}` : message, root);
    },
  },
  pytest: {
    identify: ({ attributes: { file, classname = "" } }) => {
      const parts = classname.split(".");
      const depth = file?.split("/").length ?? 0;
      return { file, groups: parts.slice(depth).filter(Boolean), isFile: classname === "" };
    },
    failure: ({ tag, attributes: { message = "" }, text }, root) => {
      if (tag === "failure") return classify(message, root);
      if (message !== "collection failure") return { kind: "broken", why: "setup", message: messageOf(message) };
      return classify([...text.matchAll(/^E {3}(\S.*)/gm)].at(-1)?.[1] ?? message, root);
    },
  },
  junit: {
    identify: (test) => ({
      file: test.attributes.file ?? test.suites.findLast(({ attributes }) => attributes.file)?.attributes.file,
      groups: test.attributes.classname ? [test.attributes.classname] : suiteNames(test),
      isFile: false,
    }),
    failure: (fault, root) => {
      const failure = classify(typed(fault), root);
      // Some runners give every failure the same type, so the text must tell.
      const says = /\bassert|\bexpected\b/i.test(messageOf(`${fault.attributes.message ?? ""} ${fault.text}`));
      const isVague = failure.kind === "broken" && failure.why === "unknown";
      return fault.tag === "failure" && isVague && says ? { kind: "assertion", message: failure.message } : failure;
    },
  },
} satisfies Record<string, Dialect>;

export function readJunit(runner: keyof typeof DIALECTS, xml: string, root: string): TestCase[] {
  const dialect: Dialect = DIALECTS[runner];
  return parseJunitCases(xml).map((test) => {
    const name = test.attributes.name ?? "";
    const { file, groups, isFile } = dialect.identify(test, name);
    const path = file ? fromRoot(root, file) : null;
    const outcome = readOutcome(test, (fault) =>
      isFile ? outsideTest(dialect.failure(fault, root)) : dialect.failure(fault, root),
    );
    return {
      file: path,
      name: isFile ? (path ?? name) : [...groups, name].join(" > "),
      scope: isFile ? "file" : "test",
      ...outcome,
    };
  });
}

function readOutcome({ children, attributes }: JunitCase, failureOf: (fault: Element) => TestFailure): TestOutcome {
  const child = (pattern: RegExp): Element | undefined => children.find(({ tag }) => pattern.test(tag));
  // A todo that fails has a <failure> as well.
  if (child(/^skipped$/) || /^(?:skipped|notrun|disabled|ignored)$/.test(attributes.status ?? ""))
    return { status: "skipped" };
  const fault = child(/^(?:failure|error)$/);
  if (fault) return failed(failureOf(fault));
  if (/^(?:fail|error)/.test(attributes.status ?? "")) return failed({ kind: "broken", why: "unknown", message: "" });
  return child(/^(?:flaky|rerun)/) ? { status: "passed", retried: true } : { status: "passed" };
}
