import { foundNothingToDo } from "../../engine/accounts.js";
import { isWaitingForCi } from "../../engine/ci-wait.js";
import { isRejection } from "../../engine/decide.js";
import { judgeTesting, skippedChecks } from "../../engine/gates/testing.js";
import {
  failedChecks,
  isInherited,
  isRejectedGate,
  judgements,
  nameJudgements,
  overriddenGates,
  reviews,
  standingRejections,
  unpassed,
} from "../../engine/gates/verdicts.js";
import { awaited, hasEnded, statusOf, type Visit } from "../../engine/state.js";
import { isAgentType } from "../../workflow/model.js";
import { olderReviews } from "../thread/older-reviews.js";
import { queuedEffects } from "../thread/state.js";
import { describeOlderReview, findOlderReview, findReviewCommand } from "./caveats.js";
import { actionsFor, annotationsFor, type Extras } from "./check-runs.js";
import { clip } from "./inert.js";
import { command, type RunView, short, titleOf } from "./view.js";
import { nameWait } from "./waits.js";

/** Why a roll-up blocks when no run of its own says so. A pull request without a run may lift such a roll-up. */
export const CHECK_REASONS = ["starting", "unreadable", "held"] as const;

export type CheckReason = (typeof CHECK_REASONS)[number];

export interface Check extends Extras {
  name: string;
  state: "pending" | "success" | "failure" | "error";
  description: string;
  url?: string;
  reason?: CheckReason;
}

/** The one check that branch rules require. */
export const ROLL_UP = "towpath";

export function isOwnCheck(name: string): boolean {
  return name.toLowerCase().split("/")[0] === ROLL_UP;
}

function check(name: string, state: Check["state"], description: string, url?: string): Check {
  // GitHub takes 140 characters, and none outside the Basic Multilingual Plane.
  const plain = (text: string): string =>
    text
      .replace(/[\u{10000}-\u{10ffff}]/gu, "")
      .replace(/\s+/g, " ")
      .trim();
  return { name: clip(plain(name), 200), state, description: clip(plain(description), 140), url };
}

export const UNMANAGED = check(ROLL_UP, "success", "No Towpath run on this pull request");
export const ORPHAN = check(ROLL_UP, "failure", "This towpath/ branch belongs to no current run");

export function unseenCheck(url: string, number: number): Check {
  return { ...startingCheck(url, number), description: "The run has not looked at this commit yet" };
}

export function startingCheck(url: string, number: number): Check {
  const description = "A run was asked for, and cannot start yet";
  return { ...check(ROLL_UP, "pending", description, `${url}/issues/${number}`), reason: "starting" };
}

export function unreadableCheck(url: string, number: number): Check {
  const description = "The saved run cannot be read";
  return { ...check(ROLL_UP, "failure", description, `${url}/issues/${number}`), reason: "unreadable" };
}

export function heldByOtherCheck(url: string, pull: number): Check {
  const description = `Held by the run on pull request ${pull}, which has this commit too`;
  return { ...check(ROLL_UP, "pending", description, `${url}/pull/${pull}`), reason: "held" };
}

export function mergeGroupCheck(number: number, passes: boolean): Check {
  return check(
    ROLL_UP,
    passes ? "success" : "failure",
    `Pull request ${number} ${passes ? "has passed" : "has not passed"}`,
  );
}

/** A status cannot be deleted, so those that a withdrawn review left on the commit say that they mean nothing. */
export function withdrawnChecks(existing: ReadonlyMap<string, Check>): Check[] {
  const left = [...existing].filter(([key]) => key !== ROLL_UP);
  const description = "Withdrawn; this is not a result";
  return [UNMANAGED, ...left.map(([, { name }]) => ({ ...check(name, "success", description), isNeutral: true }))];
}

export interface Head {
  commit: string;
  /** All of the run's work is in this commit. */
  hasAllWork: boolean;
  /** The visits whose results do not hold for it. */
  stale: ReadonlySet<string>;
  /** Towpath's checks that it has now, by lower-case name. */
  existing: ReadonlyMap<string, Check>;
}

const WORST_FIRST: readonly Check["state"][] = ["error", "failure", "pending", "success"];

/** The roll-up, then one check for each gate and verdict that the run has reached. */
export function runChecks(run: RunView, head: Head): Check[] {
  // The run's own head may be a commit that is not pushed yet.
  const view = { ...run, head: head.commit };
  const url = `${view.site.url}/${view.onGitHub.pull ? `pull/${view.onGitHub.pull.number}` : `issues/${view.number}`}`;
  const checks = new Map<string, Check>();
  for (const [visit, name] of nameJudgements(view.state, view.bundle.root)) {
    const one = {
      ...check(`${ROLL_UP}/${name}`, ...standingOf(view, visit, head), url),
      actions: actionsFor(view, visit),
      annotations: head.stale.has(visit.path) || findOlderReview(view, visit) ? [] : annotationsFor(visit),
    };
    const other = checks.get(one.name.toLowerCase());
    if (!other || WORST_FIRST.indexOf(one.state) <= WORST_FIRST.indexOf(other.state))
      checks.set(one.name.toLowerCase(), one);
  }
  const status = statusOf(view.state);
  // Checks that are on the commit from before the run went back must not go on saying what they said.
  for (const [key, { name, state }] of head.existing) {
    if (key === ROLL_UP || checks.has(key)) continue;
    if (status === "completed" && state !== "pending") continue;
    if (status === "completed") checks.set(key, check(name, "success", "No longer part of the run", url));
    else
      checks.set(
        key,
        hasEnded(view.state)
          ? check(name, "failure", "The run has ended", url)
          : check(name, "pending", "To be done again", url),
      );
  }
  const extras = { thread: view.number, working: status === "running" };
  return [check(ROLL_UP, ...rollUpOf(view, head), url), ...checks.values()].map((one) => ({ ...one, ...extras }));
}

type Standing = [Check["state"], string];

function standingOf(view: RunView, visit: Visit, { stale, commit }: Head): Standing {
  const { state } = view;
  const result = reviews(state).find((review) => review.visit === visit)?.result ?? visit.result;
  if (!result && hasEnded(state)) return ["failure", "The run ended before this was decided"];
  if (!result && visit.stepType !== "gate") return ["pending", "To be done again"];
  if (!result) return ["pending", isAskedLater(view, visit) ? "To be asked later" : "Waiting for a decision"];
  if (stale.has(visit.path)) return ["pending", "Out of date: the files have changed since"];
  if (visit.stepType === "gate") {
    const isOlder = !result.covers && result.commit && result.commit !== commit;
    const text = `${decisionText(visit)}${isOlder ? `, at the older commit ${short(result.commit ?? "")}` : ""}`;
    return [result.status === "completed" && !isRejectedGate(visit) ? "success" : "failure", text];
  }
  const rejected = result.verdict === "rejected";
  const stands = [...failedChecks(state), ...standingRejections(state)].includes(visit);
  const older = findOlderReview(view, visit);
  if (older) return ["pending", `Not reviewed: it ${describeOlderReview(older)}${offerReview(view, visit)}`];
  if (rejected) return stands ? ["failure", "Rejected"] : ["success", "Rejected, and accepted by a person"];
  const { old = [], flaky = [], cutShort = [] } = result.findings ?? {};
  if (isInherited(visit)) {
    const text = `Failed as on the base${stands ? "" : ", accepted by a person"}`;
    return [
      stands ? "failure" : "success",
      `${text}${cutShort.length > 0 ? "; may have stopped early" : ""}: ${old.join(", ")}`,
    ];
  }
  if (result.status === "failed")
    return stands ? ["failure", "Failed"] : ["success", "Failed, and overridden by an admin"];
  if (result.verdict) return ["success", result.verdict.replace(/^./, (first) => first.toUpperCase())];
  if (flaky.length > 0) return ["success", `Passed on a second try. Flaky: ${flaky.join(", ")}`];
  if (result.byCi) return ["success", ["Passed in the project's CI", ...(result.notes ?? [])].join(". ")];
  return ["success", isAgentType(visit.stepType) ? "Done, with no verdict" : "Passed"];
}

/** Whether another question or other work comes before this open gate. */
function isAskedLater({ state }: RunView, gate: Visit): boolean {
  const waiting = awaited(state);
  return waiting ? waiting !== gate : gate.stale !== undefined && gate.request === undefined;
}

function offerReview(view: RunView, visit: Visit): string {
  const again = findReviewCommand(view, visit);
  // A check's description is plain text.
  return again ? `. ${command(view.site, again).replaceAll("`", "")} reviews this one` : "";
}

/** Who decided a gate and how, as plain text. */
export function decisionText({ decision }: Visit): string {
  if (!decision) return "Not decided";
  const { choice, by, via, text, keptBy } = decision;
  if (via === "override") return `Overridden by ${by.join(", ")}: ${text}`;
  const verb = isRejection(choice)
    ? "Rejected"
    : choice.toLowerCase() === "approve"
      ? "Approved"
      : `"${choice}" chosen`;
  const kept = keptBy ? `${by.length > 1 ? `; ${keptBy}` : ", who"} said that the later work still holds` : "";
  return `${verb} by ${by.length > 0 ? by.join(", ") : "the workflow's default"}${kept}`;
}

function rollUpOf(view: RunView, head: Head): Standing {
  const { state, onGitHub, thread } = view;
  if (onGitHub.override?.commit === head.commit)
    return ["success", `Overridden by ${onGitHub.override.by}: ${onGitHub.override.reason}`];
  const status = statusOf(state);
  const visit = awaited(state);
  if (visit) return ["pending", `Waiting: ${titleOf(visit)}`];
  if (status === "running")
    return ["pending", thread.waits.run ? `Waiting for ${nameWait(thread.waits.run)}` : "Working"];
  if (status === "paused") return ["pending", isWaitingForCi(state) ? "Waiting for CI" : "Paused"];
  if (foundNothingToDo(state)) return ["pending", "The agent found nothing to do. Waiting for a person"];
  if (status !== "completed") return ["failure", status === "failed" ? "A step failed" : `The run was ${status}`];
  const [blocking] = [...failedChecks(state), ...standingRejections(state)];
  if (head.stale.size > 0 || !head.hasAllWork) return ["pending", "The branch has changed since it was approved"];
  if (onGitHub.deferredRevisions.length > 0 && !thread.pullClosed)
    return ["pending", "A request for changes is waiting"];
  const older = blocking && findOlderReview(view, blocking);
  if (older) return ["pending", `${titleOf(blocking)} ${describeOlderReview(older)}${offerReview(view, blocking)}`];
  if (blocking) return ["failure", `Did not pass: ${titleOf(blocking)}`];
  if (queuedEffects(thread, "dismiss").length > 0) return ["pending", "An early review must be dismissed"];
  return ["success", describePass(view)];
}

/** A roll-up that passes claims no more than happened. */
function describePass(view: RunView): string {
  const { state, bundle, config } = view;
  const isUntested = ["no-command", "not-run"].includes(judgeTesting(bundle, state, config.test));
  const exceptions = new Set([
    ...(isUntested
      ? ["no tests were run"]
      : skippedChecks(bundle, state).map((one) => `"${titleOf(one)}" was skipped`)),
    ...(overriddenGates(state).length > 0 ? ["an admin overrode a gate"] : []),
    ...olderReviews(view).map((older) => `"${titleOf(older.visit)}" ${describeOlderReview(older)}`),
    ...unpassed(state).map(
      (visit) => `"${titleOf(visit)}" ${isInherited(visit) ? "fails as on the base" : "did not pass"}`,
    ),
  ]);
  if (exceptions.size > 0) return `Finished, but ${[...exceptions].join("; ")}`;
  const wasDecided = judgements(state).some(({ decision }) => decision?.by.length);
  return wasDecided ? "Every gate has passed" : "Finished; no person was asked to approve";
}
