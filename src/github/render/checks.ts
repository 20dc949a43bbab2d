import { isRejection } from "../../engine/decide.js";
import {
  failedChecks,
  nameJudgements,
  overriddenGates,
  standingRejections,
  unpassed,
} from "../../engine/gates/verdicts.js";
import { awaited, hasEnded, statusOf, type Visit } from "../../engine/state.js";
import { queuedEffects } from "../thread/state.js";
import { actionsFor, annotationsFor, type Extras } from "./check-runs.js";
import { clip } from "./inert.js";
import { type RunView, titleOf } from "./view.js";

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
export function runChecks(view: RunView, head: Head): Check[] {
  const url = `${view.site.url}/${view.onGitHub.pull ? `pull/${view.onGitHub.pull.number}` : `issues/${view.number}`}`;
  const checks = new Map<string, Check>();
  for (const [visit, name] of nameJudgements(view.state, view.bundle.root)) {
    const one = {
      ...check(`${ROLL_UP}/${name}`, ...standingOf(view, visit, head), url),
      actions: actionsFor(view, visit),
      annotations: head.stale.has(visit.path) ? [] : annotationsFor(visit),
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

function standingOf({ state }: RunView, visit: Visit, { stale }: Head): Standing {
  const { result } = visit;
  if (!result)
    return hasEnded(state)
      ? ["failure", "The run ended before this was decided"]
      : ["pending", visit.stepType === "gate" ? "Waiting for a decision" : "To be done again"];
  if (stale.has(visit.path)) return ["pending", "What it covered has changed"];
  if (visit.stepType === "gate") return [result.status === "completed" ? "success" : "failure", decisionText(visit)];
  const rejected = result.verdict === "rejected";
  if (result.status !== "failed" && !rejected) return ["success", result.verdict ? "Approved" : "Passed"];
  const stands = [...failedChecks(state), ...standingRejections(state)].includes(visit);
  const word = rejected ? "Rejected" : "Failed";
  return stands ? ["failure", word] : ["success", `${word}, and accepted by a person`];
}

/** Who decided a gate and how, as plain text. */
export function decisionText({ decision }: Visit): string {
  if (!decision) return "Not decided";
  const { choice, by, via, text } = decision;
  if (via === "override") return `Overridden by ${by.join(", ")}: ${text}`;
  const verb = isRejection(choice)
    ? "Rejected"
    : choice.toLowerCase() === "approve"
      ? "Approved"
      : `"${choice}" chosen`;
  return `${verb} by ${by.length > 0 ? by.join(", ") : "the workflow's default"}`;
}

function rollUpOf({ state, onGitHub, thread }: RunView, head: Head): Standing {
  if (onGitHub.override?.commit === head.commit)
    return ["success", `Overridden by ${onGitHub.override.by}: ${onGitHub.override.reason}`];
  const status = statusOf(state);
  const visit = awaited(state);
  if (visit) return ["pending", `Waiting: ${titleOf(visit)}`];
  if (status === "running") return ["pending", "Working"];
  if (status === "paused") return ["pending", "Paused"];
  if (status !== "completed") return ["failure", status === "failed" ? "A step failed" : `The run was ${status}`];
  const [blocking] = [...failedChecks(state), ...standingRejections(state)];
  if (head.stale.size > 0 || !head.hasAllWork) return ["pending", "The branch has changed since it was approved"];
  if (onGitHub.deferredRevisions.length > 0 && !thread.pullClosed)
    return ["pending", "A request for changes is waiting"];
  if (blocking) return ["failure", `Did not pass: ${titleOf(blocking)}`];
  if (queuedEffects(thread, "dismiss").length > 0) return ["pending", "An early review must be dismissed"];
  if (overriddenGates(state).length > 0) return ["success", "Passed, with an override"];
  return ["success", unpassed(state).length > 0 ? "Passed, in spite of a rejection" : "Every gate has passed"];
}
