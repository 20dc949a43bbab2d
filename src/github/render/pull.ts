import type { Problem } from "../../problem.js";
import type { RunOnGitHub } from "../thread/state.js";
import { describeOpenIssue } from "./base.js";
import { block, clip, defused, inline, paragraphs } from "./inert.js";
import { command, type RunView } from "./view.js";

const FROM = "<!-- towpath:description -->";
const TO = "<!-- /towpath:description -->";

// https://docs.github.com/actions/concepts/security/github_token#when-github_token-triggers-workflow-runs
export function waitingCiNote({ site, onGitHub }: RunView): string | undefined {
  if (!site.ciNeedsClick || onGitHub.withoutWorkflows) return undefined;
  return '<sub>If your own CI is waiting, click "Approve workflows to run": GitHub asks for that after a bot\'s push.</sub>';
}

export function pullTitle(title: string): string {
  return clip(defused(title.replace(/\s+/g, " ")), 250) || "Change";
}

export function pullBody(view: RunView): string {
  const { site, number, bundle } = view;
  return paragraphs(
    `Closes #${number}`,
    describeOpenIssue(view),
    `${FROM}\n${TO}`,
    `Towpath opened this pull request with the workflow **${inline(bundle.root.name)}**. It comments when it needs you. You may push to this branch at any time, and ${command(site, "help")} lists the commands.`,
    waitingCiNote(view),
  );
}

/** The body with the agent's description between its two markers, or at the end if a person removed those. */
export function describedBody(body: string, description: string): string {
  const [start, end] = [body.indexOf(FROM), body.indexOf(TO)];
  const ours = `${FROM}\n${block(description)}\n\n${TO}`;
  return start >= 0 && end > start ? body.slice(0, start) + ours + body.slice(end + TO.length) : paragraphs(body, ours);
}

/** The body of a pull request whose issue has a newer run. Merging it must not close the issue, which would cancel that. */
export function retiredBody(body: string, issue: number): string {
  return body.replace(new RegExp(`^Closes #${issue}\\b`, "m"), `Earlier work on #${issue}, which has a newer run.`);
}

const PULL_REFUSALS = { forbidden: "pull.forbidden", other: "pull.refused" };

export function isPullRefusal({ code }: Problem): boolean {
  return Object.values(PULL_REFUSALS).includes(code);
}

export function pullRefusedProblem(
  url: string,
  { base, branch }: Pick<RunOnGitHub, "base" | "branch">,
  { forbidden, reason }: { forbidden: boolean; reason: string },
): Problem {
  const byHand = `[open the pull request yourself](${url}/compare/${encodeURI(base)}...${branch}?expand=1)`;
  if (forbidden) {
    return {
      code: PULL_REFUSALS.forbidden,
      message: "This repository does not let GitHub Actions open pull requests. The work so far is safe on its branch.",
      next: `Turn on "Allow GitHub Actions to create and approve pull requests" under Settings → Actions → General, or ${byHand}.`,
    };
  }
  return {
    code: PULL_REFUSALS.other,
    message: "GitHub refused to open the pull request. The work so far is safe on its branch.",
    next: `Fix the cause, or ${byHand}.`,
    detail: reason,
  };
}
