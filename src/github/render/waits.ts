import { CONFIG_PATH } from "../../config/config.js";
import { formatUtc } from "../../format-time.js";
import type { Ask, Wait } from "../thread/events.js";
import { command, mention, plural, type Site } from "./view.js";

/** What follows "waiting for", as plain text. */
export function nameWait(wait: Wait): string {
  switch (wait.reason) {
    case "runs":
      return "other runs";
    case "daily-cost":
      return "the daily cost cap to lift";
    case "rate-limit":
      return "GitHub's request limit to reset";
  }
}

/** For the status comment. It names no position in the queue, which only a job could keep up to date. */
export function describeWait(site: Site, wait: Wait): string {
  return `${explain(site, wait, "The run carries on")} ${command(site, "cancel")} ends the run.`;
}

export function askWaitsReply(site: Site, { by }: Ask, wait: Wait): string {
  return `${mention(by)} ${explain(site, wait, "Your question is kept, and is answered")}`;
}

function explain(site: Site, wait: Wait, resumes: string): string {
  const raise = (key: string): string =>
    `To allow more, raise \`limits.${key}\` in \`${CONFIG_PATH}\` on \`${site.defaultBranch}\`. That counts within half an hour, or at once if you then comment ${command(site, "retry")}.`;
  switch (wait.reason) {
    case "runs":
      return `This repository lets ${plural(wait.limit, "run")} work at a time. ${resumes} by itself when its turn comes. ${raise("runs")}`;
    case "daily-cost":
      return `Agents in this repository have reached the day's cap of $${wait.limit}. ${resumes} by itself after ${formatUtc(wait.until)}. ${raise("daily_cost")}`;
    case "rate-limit":
      return `This repository has used up the requests that GitHub allows for now. ${resumes} by itself after ${formatUtc(wait.until)}.`;
  }
}
