import {
  type Contexts,
  conditionAsTemplate,
  holds,
  interpolateAll,
  reads,
  replaceExpressions,
  resolveValue,
} from "./expressions.js";
import { isUnneededAction } from "./skips.js";
import { chooseInstallation, fitsVersion, listInstallations, readWantedVersion, toolchainOf } from "./toolchains.js";
import type { JobDefinition, Step } from "./workflows.js";

/** What may differ between two jobs that come from one definition. */
const VARYING = ["matrix", "strategy", "inputs", "needs"];
/** What is known only once the job has a runner. */
const LATE = ["env", "steps", "job", "runner", "secrets", "hashfiles"];

export interface JobIdentity {
  /** Equal for two jobs of one definition that would do the same on this computer. In doubt, it differs. */
  key: string;
  /** Whether this computer has the toolchain versions that the job asks for. */
  exact: boolean;
}

export function identifyJob(definition: JobDefinition, contexts: Contexts, searchPath: string): JobIdentity {
  const everything = JSON.stringify(VARYING.map((name) => contexts[name]));
  const settle = (template: string, evaluate: () => unknown): string => {
    if (!reads(template, VARYING)) return template;
    if (reads(template, LATE)) return everything;
    try {
      return JSON.stringify(evaluate());
    } catch {
      // The job reports the error if it gets that far.
      return everything;
    }
  };
  let exact = true;

  const describeStep = ({ name: _name, if: condition, ...step }: Step): object => {
    const runsAfter = settle(conditionAsTemplate(condition), () =>
      (["success", "failure"] as const).map((outcome) => holds(condition, contexts, outcome)),
    );
    const toolchain = toolchainOf(step.uses);
    const input = toolchain?.input;
    if (!toolchain || !input || reads(step.with?.[input], LATE)) return { ...step, runsAfter };
    const asked = interpolateAll({ [input]: step.with?.[input] }, contexts);
    const wanted = readWantedVersion(String(step.uses), asked, "");
    const chosen = chooseInstallation(listInstallations(toolchain, searchPath), wanted);
    if (!chosen || !fitsVersion(chosen, wanted)) exact = false;
    return { ...step, runsAfter, with: { ...step.with, [input]: chosen?.path } };
  };

  const { env, defaults, outputs, steps = [] } = definition;
  const described = steps.filter(({ uses }) => !isUnneededAction(uses)).map(describeStep);
  const key = JSON.stringify([env, defaults, outputs, definition["continue-on-error"], described], (_, value) =>
    typeof value === "string"
      ? replaceExpressions(value, (placeholder) => settle(placeholder, () => resolveValue(placeholder, contexts)))
      : value,
  );
  return { key, exact };
}
