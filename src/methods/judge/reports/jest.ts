import { z } from "zod";
import { classify, messageOf, outsideTest } from "./classify.js";
import { failed, fromRoot, type TestCase, type TestOutcome, unreadable } from "./test-case.js";

const result = z.object({
  ancestorTitles: z.array(z.string()),
  title: z.string(),
  status: z.string(),
  failing: z.boolean().optional(),
  invocations: z.number().optional(),
  failureMessages: z.array(z.string()).nullish(),
  failureDetails: z.array(z.unknown()).nullish(),
});
const report = z.object({
  testResults: z.array(
    z.object({ name: z.string(), status: z.string(), message: z.string(), assertionResults: z.array(result) }),
  ),
});
const SUITE_FAILURE = "Test suite failed to run";

/** What `jest --json` writes. */
export function readJest(text: string, root: string): TestCase[] {
  return parse(text).testResults.flatMap(({ name, status, message, assertionResults }) => {
    const file = fromRoot(root, name);
    const cases = assertionResults.map((each): TestCase => {
      return {
        file,
        name: [...each.ancestorTitles, each.title].join(" > "),
        scope: "test",
        ...readOutcome(each, root),
      };
    });
    if (status !== "failed" || cases.some((each) => each.status === "failed")) return cases;
    const cause = messageOf(message.slice(message.includes(SUITE_FAILURE) ? message.indexOf(SUITE_FAILURE) : 0));
    const failure = outsideTest(classify(cause.replace(SUITE_FAILURE, ""), root));
    return [...cases, { file, name: file, scope: "file", ...failed(failure) }];
  });
}

function parse(text: string): z.infer<typeof report> {
  try {
    return report.parse(JSON.parse(text));
  } catch (error) {
    throw unreadable("Jest's JSON", messageOf((error as Error).message));
  }
}

function readOutcome(test: z.infer<typeof result>, root: string): TestOutcome {
  if (test.status === "failed") {
    const error = test.failureMessages?.[0] ?? "";
    const message = messageOf(error);
    const isMatcher = Object.hasOwn(Object(test.failureDetails?.[0]), "matcherResult");
    const failure = isMatcher ? ({ kind: "assertion", message } as const) : classify(error, root);
    return failed(error.includes("_callCircusHook") ? outsideTest(failure) : failure);
  }
  // Jest reports a `test.failing` as passed when its body fails.
  if (test.status !== "passed" || test.failing) return { status: "skipped" };
  return (test.invocations ?? 1) > 1 ? { status: "passed", retried: true } : { status: "passed" };
}
