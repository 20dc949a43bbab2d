import { rulesFor } from "../../config/gate-rules.js";
import { foundNothingToDo } from "../../engine/accounts.js";
import { isWaitingForCi } from "../../engine/ci-wait.js";
import { whoMayDecide } from "../../engine/gates/approvers.js";
import { failedChecks, standingRejections } from "../../engine/gates/verdicts.js";
import { awaited, statusOf } from "../../engine/state.js";
import { workflowIdsOf } from "../../engine/step-keys.js";
import type { JobId } from "../thread/events.js";
import { olderReviews } from "../thread/older-reviews.js";
import { type QueuedNote, waitingNotes } from "../thread/outbox.js";
import { isAbandoned, isWithdrawn } from "../thread/run-standing.js";
import { votesFor } from "../thread/state.js";
import { nothingToDoChoices } from "./accounts.js";
import { describeAskUsage } from "./ask.js";
import { laneLine, offers } from "./board.js";
import { olderReviewLine } from "./caveats.js";
import { commandToResume, mergeAdvice, restartAdvice } from "./ending.js";
import { withoutFenced } from "./fences.js";
import { block, clip, code, inline, paragraphs } from "./inert.js";
import { awaitsMerge } from "./lane.js";
import { sessionNote } from "./notes.js";
import { appendNotes } from "./queued-notes.js";
import { stepList } from "./steps.js";
import { lateRemarkNote, unheardNote } from "./unheard.js";
import { command, heading, plural, type RunView, STATE_COMMIT, short, spending, titleOf } from "./view.js";
import { describeWait, nameWait } from "./waits.js";
import { withheldNote, withoutPurgedOffers } from "./withheld.js";

const MAX_LIVING_CHARACTERS = 45_000;

export interface Working {
  job: JobId;
  progress?: string;
}

/** The one comment that is edited in place. Edits notify nobody, so it mentions nobody. */
export function statusComment(view: RunView, working?: Working): string {
  const { state, onGitHub } = view;
  const { usage } = state;
  const gate = awaited(state);
  const { decisions, actions } = offers(view, gate?.request.kind === "gate" ? gate : undefined);
  const spent = usage.calls > 0 && `${plural(usage.calls, "agent call")}, ${spending(usage)}`;
  const override =
    onGitHub.override &&
    `⚠️ **Overridden** for ${code(short(onGitHub.override.commit ?? ""))} by ${onGitHub.override.by}: ${inline(onGitHub.override.reason)}`;
  const footer = [`Run \`${onGitHub.runId}\`, started by ${onGitHub.by}`, spent, describeAskUsage(view.thread.askUsage)]
    .filter(Boolean)
    .join(" · ");
  const sessions = sessionNote(state.visits.values());
  const text = paragraphs(
    ...lead(view, working),
    decisions,
    actions,
    override,
    // Without a line between them, Markdown would join the steps to the list of choices.
    ["**Steps**", laneLine(view)].filter(Boolean).join(" · "),
    stepList(view, working !== undefined),
    ...livingReports(view),
    withheldNote(view),
    unheardNote(view),
    lateRemarkNote(view),
    `<sub>${footer}</sub>`,
    sessions && `<sub>${sessions}</sub>`,
  );
  return appendNotes(text, listNotes(view), (count) => `${plural(count, "update")} will be in the next comment.`);
}

function livingReports({ state: { living } }: RunView): string[] {
  return [...living.values()].flatMap(({ report }) =>
    report?.kind === "living"
      ? [`#### 📋 ${inline(report.title)}`, block(clip(report.text, MAX_LIVING_CHARACTERS / living.size))]
      : [],
  );
}

/** Whether code is from commits that a force-push has dropped, and where a stored file is, are looked up on posting. */
function listNotes(view: RunView): QueuedNote["effect"][] {
  const later = "The next comment shows this.";
  return waitingNotes(view.thread).map(({ effect }) => {
    const body = effect.body.includes(STATE_COMMIT) ? `${effect.body.split("\n", 1)[0]}\n\n_${later}_` : effect.body;
    return { ...effect, body: withoutPurgedOffers(view, withoutFenced(body, later)) };
  });
}

export function movedComment({ bundle, state }: RunView, pull: number): string {
  const text = isAbandoned(state)
    ? `This run was ended before it finished. Its work is in #${pull}.`
    : `The work and its status are in #${pull}. Commands work there and here.`;
  return paragraphs(heading("➡️", bundle.root.name), text);
}

function lead(view: RunView, working: Working | undefined): string[] {
  const { site, state, bundle, onGitHub, config } = view;
  const title = (icon: string, text: string): string => heading(icon, `${bundle.root.name}: ${text}`);
  const c = (text: string): string => command(site, text);
  const visit = awaited(state);
  if (visit?.request.kind === "questions")
    return [
      title("❓", "waiting for answers"),
      `The questions are in a comment of their own. Anyone with write access can reply with ${c("answer")}.`,
    ];
  if (visit?.request.kind === "gate") {
    const rules =
      onGitHub.announcements.at(-1)?.rules ??
      rulesFor(config, workflowIdsOf(view.state, visit), visit.stepId, visit.request.approvers);
    const votes = votesFor(onGitHub, { asking: visit.asking, commit: view.head }).map(({ by }) => by);
    const tally =
      (rules.count ?? 1) > 1
        ? ` (${votes.length} of ${rules.count} so far${votes.length > 0 ? `: ${votes.join(", ")}` : ""})`
        : "";
    return [
      title("✋", "waiting for a decision"),
      `**${inline(titleOf(visit))}** · ${whoMayDecide(rules, code)} can reply${tally}:`,
    ];
  }
  if (foundNothingToDo(state))
    return [
      title("🤔", "nothing to do?"),
      "The agent gives its reason in the latest comment.",
      nothingToDoChoices(view),
    ];
  if (isWaitingForCi(state))
    return [
      title("⏳", "waiting for CI"),
      `The run carries on when the project's CI has ended on ${code(short(state.ciCommit ?? ""))}. ${c("continue")} looks again now, and ${c("cancel")} ends the run.`,
    ];
  const reason = state.stop && "problem" in state.stop && inline(state.stop.problem.message);
  switch (statusOf(state)) {
    case "completed": {
      const older = olderReviews(view).map((review) => olderReviewLine(view, review));
      if (failedChecks(state).length + standingRejections(state).length > 0)
        return [title("⚠️", "finished, but does not pass"), ...older];
      const asksToMerge = older.length === 0 && awaitsMerge(state, view.thread);
      return [title("✅", "finished"), ...(asksToMerge ? [mergeAdvice(view, "once its checks are green")] : older)];
    }
    case "failed":
      return [title("⚠️", "stopped"), `${reason} ${c("retry")} tries again, and ${c("cancel")} ends the run.`];
    case "paused":
      return [
        title("⏸️", "paused"),
        `${reason}${working ? " The step that is working will finish first." : ""} ${c(commandToResume(state))} carries on, and ${c("cancel")} ends the run.`,
      ];
    case "running": {
      const wait = view.thread.waits.run;
      if (wait) return [title("⏳", `waiting for ${nameWait(wait)}`), describeWait(site, wait)];
      if (!working) return [title("⏳", "waiting for a runner"), `If none starts, comment ${c("retry")}.`];
      const progress = working.progress ? ` Now: ${code(working.progress)}.` : "";
      return [
        title("⏳", "working"),
        `Nothing to do yet.${progress} [Watch the job](${site.url}/actions/runs/${working.job.runId}), or stop it with ${c("pause")} or ${c("cancel")}.`,
      ];
    }
    default:
      return [title("⏹️", isWithdrawn(state) ? "withdrawn" : statusOf(state)), restartAdvice(view)];
  }
}
