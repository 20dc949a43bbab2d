import type { Conclusion, Skip } from "../model/types.js";
import { type Contexts, type Outcome, resolveValue } from "./expressions.js";
import { type JobDefinition, listOf } from "./workflows.js";

export type SkipCause = Pick<Skip, "kind" | "reason" | "step">;

/** They keep caches, publish results or watch the runner. No verdict on the code depends on them. */
const UNNEEDED_ACTIONS = [
  "actions/cache",
  "actions/cache/restore",
  "actions/cache/save",
  "actions/upload-artifact",
  "actions/upload-pages-artifact",
  "codecov/codecov-action",
  "coverallsapp/github-action",
  "step-security/harden-runner",
  "styfle/cancel-workflow-action",
  "swatinem/rust-cache",
];

/** `owner/repo/path` without the ref, in lower case. */
export function actionName(uses: string | undefined): string {
  return (uses ?? "").replace(/@.*/, "").toLowerCase();
}

export function isUnneededAction(uses: string | undefined): boolean {
  return UNNEEDED_ACTIONS.includes(actionName(uses));
}

function isForeignRunner(label: string): boolean {
  const isArm = /(^|[-_])(arm|arm64|aarch64)($|[-_])/i.test(label);
  return /windows|macos/i.test(label) || (isArm && process.arch !== "arm64");
}

/** Why this computer cannot run a job at all. It stands in for every Linux runner. */
export function findObstacle(definition: JobDefinition, contexts: Contexts): SkipCause | undefined {
  const runsOn = resolveValue(definition["runs-on"], contexts);
  const foreign = listOf(runsOn?.labels ?? runsOn?.group ?? runsOn).find(isForeignRunner);
  if (foreign) return { kind: "runner", reason: `not run, because it needs a ${foreign} runner` };
  // GitHub starts no container whose image is empty.
  const imageOf = (container: any): string | undefined => {
    const resolved = resolveValue(container?.image ?? container, contexts);
    return resolved?.image ?? resolved;
  };
  const services =
    typeof definition.services === "string" ? resolveValue(definition.services, contexts) : definition.services;
  const images = [definition.container, ...Object.values(services ?? {})].map(imageOf).filter(Boolean);
  if (images.length === 0) return undefined;
  return { kind: "container", reason: `not run, because it needs a container (${images.join(", ")})` };
}

export function weakensResult({ kind }: SkipCause): boolean {
  return kind !== "unneeded";
}

/** `success` is only for a job that ran as written. A failure stays one, whatever was left out. */
export function concludeJob(outcome: Outcome, causes: SkipCause[], didWork: boolean): Conclusion {
  if (outcome !== "success" || !causes.some(weakensResult)) return outcome;
  return didWork ? "neutral" : "skipped";
}

/** What a job's check run says of the parts that were left out. */
export function summarizeSkips(conclusion: Conclusion, causes: SkipCause[]): { title: string; summary: string } {
  const titles: Partial<Record<Conclusion, string>> = {
    skipped: "Not run on the local GitHub",
    neutral: "Not a full pass: the local GitHub could not run this job as written",
    failure: "Failed on the local GitHub, which could not run this job as written",
  };
  const title = (causes.some(weakensResult) && titles[conclusion]) || "The local GitHub left out some steps";
  return { title, summary: causes.map((cause) => `- ${describeCause(cause)}`).join("\n") };
}

export function describeCause({ step, reason }: SkipCause): string {
  return step ? `step "${step}": ${reason}` : reason;
}

/** One line for a person. */
export function describeSkip(skip: Skip): string {
  return `${[skip.workflow, skip.job].filter(Boolean).join(" / ")}: ${describeCause(skip)}`;
}
