import type { Config } from "../../config/config.js";
import { cost } from "../../engine/cost-text.js";
import type { Usage } from "../../engine/events.js";
import type { RunState, Visit } from "../../engine/state.js";
import type { Bundle } from "../../workflow/model.js";
import type { RunOnGitHub, Thread } from "../thread/state.js";
import { code, inline } from "./inert.js";

export interface Site {
  /** The repository's page. */
  url: string;
  defaultBranch: string;
  refPrefix: string;
  /** Whether commands must be typed as `/towpath <command>`. */
  prefixed: boolean;
  /** The App's pushes start the project's CI by themselves. A job's own do not. */
  ciNeedsClick: boolean;
}

/** All that is shown of a run. */
export interface RunView {
  site: Site;
  number: number;
  thread: Thread;
  onGitHub: RunOnGitHub;
  state: RunState;
  bundle: Bundle;
  config: Config;
  head?: string;
}

export interface Difference {
  from: string;
  to: string;
  files: string[];
  /** Absent when a force-push has dropped `from`, whose content is then neither shown nor linked. */
  patch?: string;
  /** The files in which the diff differs because its base has changed. */
  byBase: string[];
}

/** Stands for the hidden branch's commit in a link, which is not known until the comment has been saved. */
export const STATE_COMMIT = "TOWPATH-STATE-COMMIT";

/** Stands for the address of the comment that is queued under a key, which is not known until that has been posted. */
export function commentUrl(key: string): string {
  return `TOWPATH-COMMENT-${Buffer.from(key).toString("hex")}`;
}

export function fillCommentUrls(text: string, urlOf: (key: string) => string): string {
  return text.replace(/TOWPATH-COMMENT-([0-9a-f]+)/g, (_, hex: string) => urlOf(Buffer.from(hex, "hex").toString()));
}

export function command({ prefixed }: Site, text: string): string {
  return `\`/${prefixed ? "towpath " : ""}${text}\``;
}

export function short(commit: string): string {
  return commit.slice(0, 7);
}

export function commitLink({ url }: Site, commit: string): string {
  return `[\`${short(commit)}\`](${url}/commit/${commit})`;
}

export function compareLink({ url }: Site, { from, to, patch }: Difference): string {
  if (patch === undefined) return "The earlier version was dropped by a force-push, so the difference is not shown";
  return `[See the difference](${url}/compare/${from}..${to})`;
}

/** The patch without the lines that only git reads. */
export function hunksOf({ patch = "" }: Difference): string {
  return patch.replace(/^(diff --git|index) .*\n/gm, "");
}

export function fileLink({ url }: Site, commit: string, path: string, line?: number): string {
  const address = path
    .split("/")
    .map((part) => encodeURIComponent(part).replace(/[()]/g, (c) => `%${c.charCodeAt(0).toString(16)}`));
  return `[${code(line ? `${path}:${line}` : path)}](${url}/blob/${commit}/${address.join("/")}${line ? `#L${line}` : ""})`;
}

/** A visit's name as plain text. */
export function titleOf({ name, stepId, key }: Pick<Visit, "name" | "stepId"> & Partial<Pick<Visit, "key">>): string {
  // A called step's key tells it from the caller's step of the same id.
  return name ?? key ?? stepId;
}

export function heading(icon: string, text: string): string {
  return `### ${icon} ${inline(text, 150)}`;
}

/** A live mention. Only for logins that GitHub or the default branch's rules gave us. */
export function mention(name: string): string {
  return /^[\w-]+(\/[\w.-]+)?$/.test(name) ? `@${name}` : code(name);
}

/** The line that tells `to` what to do. */
export function nextStep(to: string | undefined, text: string): string {
  return `${to ? `${mention(to)} ` : ""}**Next:** ${text}`;
}

export function duration(seconds: number): string {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** Time, tokens and cost. An agent that reports no tokens is not shown as having used none. */
export function spending(usage: Usage): string {
  const tokens = usage.inputTokens + usage.outputTokens;
  return [duration(usage.seconds), tokens > 0 && plural(tokens, "token"), cost(usage)].filter(Boolean).join(", ");
}

export function plural(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
