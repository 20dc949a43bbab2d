import type { Visit } from "../../engine/state.js";
import type { Problem } from "../../problem.js";
import { command, type Site, short, titleOf } from "./view.js";

/** Writes a person's command again, without its slash, with a gate's name and perhaps a commit in it. */
export type Retype = (target: string) => string;

export function notAnnouncedProblem(site: Site, gate: Visit, retype: Retype): Problem {
  return {
    code: "gate.not-announced",
    message: `This was sent before Towpath asked for a decision on "${titleOf(gate)}", so it was not counted.`,
    next: `Read the gate's latest comment. If you mean it for that gate, send ${command(site, retype(gate.stepId))}.`,
  };
}

export function notThisGateProblem(
  site: Site,
  named: { gate: string; wasShown: boolean },
  waiting: Visit,
  retype: Retype,
): Problem {
  const standing = named.wasShown ? "is no longer waiting" : "has not been reached yet";
  return {
    code: "gate.not-this-one",
    message: `The gate \`${named.gate}\` ${standing}, so nothing was decided. The run is waiting at "${titleOf(waiting)}".`,
    next: `Read that gate's comment. If you mean it for that gate, send ${command(site, retype(waiting.stepId))}.`,
  };
}

/** `commit` is given when the gate's name alone would fit the earlier announcement too. */
export function unnamedGateProblem(
  site: Site,
  other: { stepId: string; because: "quoted" | "crossed"; ofEarlierRun?: boolean; sendsBack: boolean },
  waiting: Visit,
  commit: string | undefined,
  retype: Retype,
): Problem {
  const isSameGate = other.stepId === waiting.stepId;
  const inThisRun = isSameGate ? "an earlier version of this gate" : `the gate \`${other.stepId}\``;
  const earlier = other.ofEarlierRun ? "a comment of an earlier run" : inThisRun;
  const why =
    other.because === "quoted"
      ? `This quotes ${earlier}, but the run has moved on`
      : `This may be meant for ${earlier}, since the run moved on only moments ago`;
  const again = command(site, retype(commit ? `${waiting.stepId} ${short(commit)}` : waiting.stepId));
  const back = command(site, `revise ${other.stepId}: <what to change>`);
  return {
    code: "gate.unnamed",
    message: `${why}. Nothing was decided: "${titleOf(waiting)}" is waiting now.`,
    next: `If you have read that and mean it, send ${again}.${other.sendsBack ? ` For \`${other.stepId}\`, send ${back}.` : ""}`,
  };
}

export function otherQuestionsProblem(site: Site, because: "quoted" | "crossed"): Problem {
  const why = because === "quoted" ? "This quotes earlier questions" : "New questions were asked only moments ago";
  return {
    code: "answer.early",
    message: `${why}, so it was not taken as an answer to the open ones.`,
    next: `Read the open questions, then send ${command(site, "answer")} again with your answers to them.`,
  };
}
