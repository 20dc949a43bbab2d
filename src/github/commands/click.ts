import { resolveIntent } from "../../engine/decide.js";
import type { Problem } from "../../problem.js";
import { type Button, reasonWanted, STALE_BUTTON } from "../render/check-runs.js";
import type { Site } from "../render/view.js";
import type { AppIdentity } from "../services.js";
import { ownComments } from "../thread/comments.js";
import type { CurrentRun } from "../thread/current-run.js";
import type { ThreadReader } from "../thread/reader.js";
import { isSigned, sign } from "../thread/signing.js";
import { waitingGate } from "./decide.js";
import type { ClickInput } from "./input.js";

/** A press of a check run's button. Only the App hears of it, so it posts a comment that stands for it. */
export interface Click extends Button {
  by: string;
  commit: string;
}

/** `press` tells one press of a button from the next. */
export function clickKey({ verb, runId, asking, commit, by }: Click, press: string): string {
  return `click/${verb}/${runId}/${asking}/${commit}/${by}/${press}`;
}

/** Whether both are presses of one button by one person. */
export function isSameClick(one: Click, other: Click): boolean {
  return clickKey(one, "") === clickKey(other, "");
}

/** A writer can edit the App's comments, so it is the signature that counts, not the author. */
export function signedKey(app: AppIdentity, on: number, key: string): string {
  return `${key}/${sign(app, ["click", on, key])}`;
}

const SIGNED_KEY = /^(click\/(approve|reject)\/(\w+)\/(\d+)\/(\w+)\/([^/]+)\/\w+)\/(\w+)$/;

/** The clicks on record, each once, even if its comment was copied. */
export function clicksOn(
  app: AppIdentity | undefined,
  reader: ThreadReader,
  timelines = reader.timelines,
): ClickInput[] {
  const clicks = new Map<string, ClickInput>();
  for (const { key: marked, id, on, at } of app ? ownComments(reader, timelines) : []) {
    const [, key = "", verb, runId = "", asking, commit = "", by = "", given = ""] = SIGNED_KEY.exec(marked) ?? [];
    if (!app || clicks.has(key) || !isSigned(app, ["click", on, key], given)) continue;
    const button = { verb: verb as Button["verb"], runId, asking: Number(asking) };
    clicks.set(key, { ...button, kind: "click", key, id, on, at, by, commit });
  }
  return [...clicks.values()];
}

/** Why a click cannot count, whoever made it. */
export function clickProblem(
  current: CurrentRun | undefined,
  site: Site,
  { verb, runId, asking }: Click,
): Problem | undefined {
  const gate = current?.onGitHub.runId === runId ? waitingGate(current) : undefined;
  if (gate?.asking !== asking) return STALE_BUTTON;
  const resolution = resolveIntent(gate.request, { verb }, "");
  if (!("problem" in resolution)) return undefined;
  return resolution.problem.code === "gate.reason-missing"
    ? reasonWanted(site, resolution.problem)
    : resolution.problem;
}
