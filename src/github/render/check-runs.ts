import { resolveAt } from "../../engine/gates/resolve.js";
import { awaited, type Visit } from "../../engine/state.js";
import type { Problem } from "../../problem.js";
import { clip, code, inline } from "./inert.js";
import { command, commitLink, type RunView, type Site, titleOf } from "./view.js";

/** A button belongs to one asking of one gate, since a page may show it long after the run has moved on. */
export interface Button {
  verb: "approve" | "reject";
  runId: string;
  asking: number;
}

export interface CheckAction {
  label: string;
  description: string;
  /** GitHub takes 20 characters. */
  identifier: string;
}

export interface Annotation {
  path: string;
  start_line: number;
  end_line: number;
  annotation_level: "notice" | "warning" | "failure";
  title: string;
  message: string;
}

/** What a check run can show and a commit status cannot. */
export interface Extras {
  /** A pending check waits for a person unless this is set. */
  working?: boolean;
  /** It blocks nothing, but is no success, and so gets no green tick. */
  isNeutral?: boolean;
  /** The thread that the buttons belong to. */
  thread?: number;
  actions?: CheckAction[];
  annotations?: Annotation[];
}

const BUTTONS = {
  approve: { label: "Approve", description: "Pass this gate at this commit" },
  reject: { label: "Reject", description: "Reject this gate at this commit" },
} as const;

export function buttonOf(identifier: string): Button | undefined {
  const [, letter, runId = "", asking] = /^([ar]):(\w+):(\d+)$/.exec(identifier) ?? [];
  return letter ? { verb: letter === "a" ? "approve" : "reject", runId, asking: Number(asking) } : undefined;
}

export function actionsFor(view: RunView, visit: Visit): CheckAction[] {
  const gate = awaited(view.state);
  if (gate?.path !== visit.path || gate.request.kind !== "gate") return [];
  return (["approve", "reject"] as const).flatMap((verb) => {
    // A button carries no words, so none is shown for a decision that needs some.
    if ("problem" in resolveAt(view.state, view.bundle.root, gate, { verb }, "")) return [];
    return { ...BUTTONS[verb], identifier: `${verb[0]}:${view.onGitHub.runId}:${gate.asking}` };
  });
}

const LEVELS = { blocker: "failure", major: "warning", minor: "notice" } as const;
/** As many as GitHub takes in one request. The report's comment has them all. */
const MAX_ANNOTATIONS = 50;
/** An annotation needs a path. Actions gives this one to those that are about no file. */
const NO_FILE = ".github";

export function annotationsFor({ result }: Visit): Annotation[] {
  const faults = result?.faults;
  if (faults) return faults.slice(0, MAX_ANNOTATIONS).map(({ title, text }) => annotation("failure", title, text));
  if (result?.report?.kind !== "review") return [];
  const { findings, criteria } = result.report.review;
  const all = [
    ...criteria
      .filter(({ met }) => !met)
      .map(({ id, text, evidence }) => annotation("failure", `${id} is not met`, `${text}\n\n${evidence}`)),
    ...findings.map(({ severity, title, detail, file, line }) =>
      annotation(LEVELS[severity], title, detail || title, file, line),
    ),
  ];
  const order: string[] = Object.values(LEVELS);
  return all
    .sort((a, b) => order.indexOf(a.annotation_level) - order.indexOf(b.annotation_level))
    .slice(0, MAX_ANNOTATIONS);
}

function annotation(
  level: Annotation["annotation_level"],
  title: string,
  text: string,
  file = "",
  line = 1,
): Annotation {
  return {
    path: file.replace(/^\.\//, "") || NO_FILE,
    start_line: Math.max(line, 1),
    end_line: Math.max(line, 1),
    annotation_level: level,
    title: clip(title, 255),
    message: clip(text.trim() || "No detail was given.", 4000),
  };
}

export function clickComment(site: Site, gate: Visit, click: Button & { by: string; commit: string }): string {
  const { label } = BUTTONS[click.verb];
  return `${code(click.by)} pressed **${label}** on "${inline(titleOf(gate))}" at ${commitLink(site, click.commit)}.`;
}

export const STALE_BUTTON: Problem = {
  code: "gate.not-waiting",
  message: "That button belongs to a gate that is not waiting now, so it was not counted.",
  next: "The status comment says where the run stands.",
};

export function reasonWanted(site: Site, problem: Problem): Problem {
  return { ...problem, next: `A button cannot say that, so comment ${command(site, "revise <what to change>")}.` };
}

export function abandonedProblem(jobs: number, log: string): Problem {
  return {
    code: "job.keeps-dying",
    message: `${jobs} jobs in a row ended without finishing their work, so no more are started. Finished steps are kept.`,
    next: `Look for the cause in [the jobs' logs](${log}), such as a runner that is out of memory or disk.`,
  };
}
