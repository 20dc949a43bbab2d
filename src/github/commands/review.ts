import type { Config } from "../../config/config.js";
import type { GateRequest } from "../../engine/events.js";
import { sameLogin } from "../../engine/gates/approvers.js";
import { isFinalStep } from "../../engine/gates/position.js";
import { statusOf } from "../../engine/state.js";
import type { Api } from "../client/api.js";
import { accessOf } from "../client/people.js";
import type { CurrentRun } from "../thread/current-run.js";
import { isAbandoned } from "../thread/run-standing.js";
import type { ThreadStore } from "../thread/store.js";
import { decide, waitingGate } from "./decide.js";
import { type DecideContext, type InputResponse, NO_ACCESS, type ReviewInput } from "./input.js";

export async function decideByReview(
  context: DecideContext,
  input: ReviewInput,
  config: () => Config,
): Promise<InputResponse> {
  const { services, store } = context;
  const { current } = store;
  if (!current || input.on !== store.commentTarget || isAbandoned(current.run.state)) return {};
  const gate = waitingGate(current);
  const early = input.approves && !isOfCode(current, input.commit);
  if (input.approves && !gate && !early) return {};
  const access = await accessOf(services.api, input.by);
  if (access === "none") return gate ? NO_ACCESS : {};
  const decider = { ...context, input, access, config };
  if (!input.approves)
    return decide(decider, { intent: { verb: "revise" }, text: await wholeReview(services.api, input) });

  const response = gate
    ? await decide(decider, { intent: { verb: "approve" }, text: input.body, commit: input.commit })
    : {};
  if (early) store.enqueue(`dismiss-${input.id}`, { kind: "dismiss", review: input.id, by: input.by });
  return response;
}

/** Whether an approval of this commit is an approval of the code, and so may count under branch rules too. */
function isOfCode(current: CurrentRun, commit: string): boolean {
  const { onGitHub, branch, run } = current;
  const gate = waitingGate(current);
  if (gate && !isCodeGate(current, gate.path)) return false;
  // On a person's own pull request, any other review is an ordinary review of their code.
  if (!onGitHub.ownBranch) return true;
  if (!gate && statusOf(run.state) !== "completed") return false;
  // A review that was begun at an earlier gate keeps that gate's commit, however late it is sent.
  const shownAt = onGitHub.announcements.filter((announcement) => announcement.commit === commit);
  return commit === branch.shown || shownAt.length === 0 || shownAt.some(({ path }) => isCodeGate(current, path));
}

function isCodeGate({ bundle, run }: CurrentRun, path: string): boolean {
  const gate = run.state.visits.get(path);
  const covers = (gate?.request as GateRequest | undefined)?.covers;
  if (covers !== undefined) return covers === "diff";
  return gate ? isFinalStep(bundle, gate) : bundle.root.steps.at(-1)?.id === path;
}

/** The review's text with its inline comments, each under its file and line. */
async function wholeReview(api: Api, review: ReviewInput): Promise<string> {
  const comments = await api.octokit.paginate(api.octokit.pulls.listCommentsForReview, {
    ...api.repo,
    pull_number: review.on,
    review_id: review.id,
    per_page: 100,
  });
  const inline = comments.map(({ path, line, original_line, diff_hunk, body }) => {
    const at = original_line ?? line ?? lastLineOf(diff_hunk);
    return `On \`${path}${at ? `:${at}` : ""}\`:\n${body}`;
  });
  return [review.body, ...inline].filter(Boolean).join("\n\n");
}

/** This endpoint may leave the line out. A comment's hunk ends at the line that it is about. */
function lastLineOf(hunk: string): number | undefined {
  const [header = "", ...lines] = hunk.split("\n");
  const first = /\+(\d+)/.exec(header)?.[1];
  return first === undefined ? undefined : Number(first) + lines.filter((line) => !/^[-\\]/.test(line)).length - 1;
}

export function withdrawReview(store: ThreadStore, review: number, by: string): InputResponse {
  const { thread } = store;
  if (thread.outbox.has(`dismiss-${review}`)) {
    store.record({ type: "delivered", key: `dismiss-${review}` });
    // Towpath had asked for this dismissal, so it does not mean that the reviewer has changed their mind.
    if (store.knows(`undismissed-${review}`)) return {};
  }
  const vote = thread.onGitHub?.votes.find((cast) => cast.review === review);
  if (vote && sameLogin(vote.by, by)) store.record({ type: "withdrawn", review });
  return {};
}
