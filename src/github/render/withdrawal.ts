import type { Problem } from "../../problem.js";
import { WITHDRAWN } from "../thread/run-standing.js";
import { inline, paragraphs } from "./inert.js";
import { command, heading, type RunView, type Site } from "./view.js";

export function withdrawnProblem(by: string): Problem {
  return { code: WITHDRAWN, message: `Withdrawn by ${by}.`, next: "The pull request passes as one without a run." };
}

export function notWithdrawnProblem(site: Site, because: string): Problem {
  return {
    code: "run.not-withdrawn",
    message: `The review was not withdrawn, and still counts: ${because}.`,
    next: `Let the review pass, or have someone who may withdraw it send ${command(site, "cancel")}.`,
  };
}

export function withdrawnComment({ site, bundle }: RunView, { message, next }: Problem): string {
  return paragraphs(
    heading("⏹️", `${bundle.root.name} is withdrawn`),
    `${inline(message)} ${next} ${command(site, `run ${bundle.root.id}`)} starts it again.`,
  );
}
