import type { Config } from "../config/config.js";
import type { Usage } from "../engine/events.js";
import type { RunState, Visit } from "../engine/state.js";
import type { Berth, Thread } from "../thread/state.js";
import type { Bundle } from "../workflow/model.js";
import { clip, code, fenced, folded, inline, paragraphs } from "./inert.js";

export interface Site {
  /** The repository's page. */
  url: string;
  /** Whether commands must be typed as `/towpath <command>`. */
  prefixed: boolean;
}

/** All that is shown of a run. */
export interface RunView {
  site: Site;
  number: number;
  thread: Thread;
  berth: Berth;
  state: RunState;
  bundle: Bundle;
  config: Config;
  head?: string;
}

export interface Difference {
  from: string;
  to: string;
  files: string[];
  patch: string;
}

/** Stands for the hidden branch's commit in a link, which is not known until the comment has been saved. */
export const STATE_COMMIT = "TOWPATH-STATE-COMMIT";

const MAX_LINKED_FILES = 30;
const MAX_PATCH_CHARACTERS = 8000;

export function command({ prefixed }: Site, text: string): string {
  return `\`/${prefixed ? "towpath " : ""}${text}\``;
}

export function short(commit: string): string {
  return commit.slice(0, 7);
}

export function commitLink({ url }: Site, commit: string): string {
  return `[\`${short(commit)}\`](${url}/commit/${commit})`;
}

export function fileLink({ url }: Site, commit: string, path: string, line?: number): string {
  const address = path
    .split("/")
    .map((part) => encodeURIComponent(part).replace(/[()]/g, (c) => `%${c.charCodeAt(0).toString(16)}`));
  return `[${code(line ? `${path}:${line}` : path)}](${url}/blob/${commit}/${address.join("/")}${line ? `#L${line}` : ""})`;
}

export function fileList(site: Site, commit: string, paths: readonly string[]): string {
  const more = paths.length > MAX_LINKED_FILES ? [`- and ${paths.length - MAX_LINKED_FILES} more`] : [];
  return [...paths.slice(0, MAX_LINKED_FILES).map((path) => `- ${fileLink(site, commit, path)}`), ...more].join("\n");
}

export function differenceText(site: Site, { from, to, files, patch }: Difference, lead: string): string {
  const link = `[${short(from)}…${short(to)}](${site.url}/compare/${from}..${to})`;
  if (files.length === 0) return `${lead} (${link}): nothing but tick marks or a clean merge.`;
  const names = files.slice(0, 5).map(code).join(", ") + (files.length > 5 ? ` and ${files.length - 5} more` : "");
  const hunks = patch.replace(/^(diff --git|index) .*\n/gm, "");
  return paragraphs(
    `${lead} (${link}): ${names}`,
    folded("The difference", fenced(clip(hunks, MAX_PATCH_CHARACTERS), "diff")),
  );
}

/** A visit's name as plain text. */
export function titleOf({ name, stepId }: Pick<Visit, "name" | "stepId">): string {
  return name ?? stepId;
}

export function heading(icon: string, text: string): string {
  return `### ${icon} ${inline(text, 150)}`;
}

/** A live mention. Only for logins that GitHub or the default branch's rules gave us. */
export function mention(name: string): string {
  return /^[\w-]+(\/[\w.-]+)?$/.test(name) ? `@${name}` : code(name);
}

export function duration(seconds: number): string {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

export function cost({ cost: dollars, unpriced, calls }: Usage): string {
  if (unpriced >= calls && calls > 0 && dollars === 0) return "cost unknown";
  return `$${dollars.toFixed(2)}${unpriced > 0 ? " + unknown" : ""}`;
}

/** Time, tokens and cost. An agent that reports no tokens is not shown as having used none. */
export function spending(usage: Usage): string {
  const tokens = usage.inputTokens + usage.outputTokens;
  return [duration(usage.seconds), tokens > 0 && plural(tokens, "token"), cost(usage)].filter(Boolean).join(", ");
}

export function plural(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
