import { type Problem, ProblemError } from "../../problem.js";
import { isPassing, isRefusal } from "../client/api.js";
import type { Effect } from "../thread/events.js";
import { block, paragraphs } from "./inert.js";
import { problemComment } from "./replies.js";
import { command, type Site } from "./view.js";

/** Whose fault an error is. `runId` is the Actions run whose log has the rest. */
export function describeFault(error: unknown, url: string, runId: number | undefined): Problem {
  if (error instanceof ProblemError) return error.problem;
  const detail = error instanceof Error ? error.message : String(error);
  if (isPassing(error)) {
    const message = "GitHub was busy or did not answer, though Towpath tried several times.";
    return { code: "github.unavailable", message, next: "Wait a few minutes.", detail };
  }
  if (isRefusal(error)) {
    const path = (error as { request?: { url?: string } }).request?.url?.replace(/^.*?\/repos\/|\?.*/g, "");
    return {
      code: "github.refused",
      message: "GitHub refused a request that Towpath needs.",
      next: "Fix what GitHub names below. `towpath doctor` checks the job's permissions.",
      detail: path ? `${path}: ${detail}` : detail,
    };
  }
  const log = runId === undefined ? "the job's log" : `[the job's log](${url}/actions/runs/${runId})`;
  return {
    code: "job.failed",
    message: "Towpath met an error that it did not expect.",
    next: `Fix the cause if the error below or ${log} shows one, and otherwise report it as a bug in Towpath.`,
    detail,
  };
}

export function addSentence(problem: Problem, sentence: string): Problem {
  return { ...problem, message: `${problem.message} ${sentence}` };
}

/** `what` is an input, in words: "Your comment". */
export function setAsideProblem(site: Site, what: string, cause: Problem): Problem {
  return {
    code: "command.set-aside",
    message: `${what} could not be carried out, and is set aside so that later commands need not wait. ${cause.message}`,
    next: `${cause.next} Then send it again if you still want it; ${command(site, "status")} shows where the run stands.`,
    detail: cause.detail,
  };
}

export function failureComment(site: Site, problem: Problem, to: string | undefined): string {
  return problemComment(site, "The job failed", problem, to);
}

/** What an effect does, and how a person can do it instead. Nobody is told of the effects that are not listed. */
const EFFECT_WORDS: Partial<Record<Effect["kind"], { action: string; byHand: string }>> = {
  ready: { action: "mark this pull request ready for review", byHand: 'Press "Ready for review" yourself.' },
  "auto-merge-off": {
    action: "turn off auto-merge, which the run no longer allows",
    byHand: 'Press "Disable auto-merge" yourself.',
  },
  merge: { action: "merge this pull request", byHand: "Merge it yourself." },
  "thread-replies": { action: "reply to review comments", byHand: "Read the latest commits to see what was changed." },
  comment: { action: "post one of its comments", byHand: "The status comment says where the run stands." },
};

/** For an effect that stays queued. */
export function delayedEffectProblem(kind: Effect["kind"], cause: Problem): Problem | undefined {
  const words = EFFECT_WORDS[kind];
  return words && addSentence(cause, `So Towpath could not yet ${words.action}.`);
}

/** For an effect that is not tried again. */
export function droppedEffectComment(site: Site, kind: Effect["kind"], error: Error, to?: string): string | undefined {
  const words = EFFECT_WORDS[kind];
  if (!words) return undefined;
  const problem = {
    code: "github.not-done",
    message: `GitHub would not let Towpath ${words.action}.`,
    next: words.byHand,
    detail: error.message,
    saysHowToResume: true,
  };
  return problemComment(site, "One thing is left undone", problem, to);
}

export function redirectedComment(body: string, refusedOn: number, error: Error): string {
  return paragraphs(body, block(`This is posted here because GitHub refused it on #${refusedOn}: ${error.message}`));
}
