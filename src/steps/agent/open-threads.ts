import { createHash } from "node:crypto";
import type { ThreadAnswer } from "../../engine/events.js";
import type { VisitContext } from "../../engine/performer.js";
import { matcher } from "../../globs.js";
import type { AgentStep } from "../../workflow/model.js";
import { globsOf } from "../covers.js";
import { listFeedback } from "../history.js";

/** A review thread that a prompt shows, and that has had no final reply to its latest comment. */
export interface OpenThread extends Pick<ThreadAnswer, "thread" | "path" | "comments" | "isFinal"> {
  /** It is part of a request to this step, so its author is told even if the agent says nothing. */
  isRequested: boolean;
}

const INLINE_COMMENT = /<inline-comment thread="(\d+)" path="([^"\n]*)"[^\n]*\n([\s\S]*?)\n<\/inline-comment>/g;

/** Comments travel as text, through requests, gates' outputs and the discussion, so the prompt is where they all meet. */
export function findOpenThreads(
  step: AgentStep,
  context: VisitContext,
  { stepPrompt, fullPrompt }: { stepPrompt: string; fullPrompt: string },
): OpenThread[] {
  const shown = readInlineComments(fullPrompt);
  if (step.readOnly || shown.length === 0) return [];
  const answers = context.run.state.accounts.flatMap(({ replies = [] }) => replies);
  const answered = new Set(answers.flatMap(({ isFinal, comments }) => (isFinal ? comments : [])));
  const requests = [stepPrompt, ...listFeedback(context).map(({ text }) => text)];
  const requested = new Set(requests.flatMap(readInlineComments).map(({ comment }) => comment));
  const mayChange = allowedPaths(step, context);
  const threads = new Map<number, OpenThread>();
  for (const { thread, path, comment } of shown) {
    const [isRequested, isFinal] = [requested.has(comment), mayChange(path)];
    if (answered.has(comment) || !(isRequested || isFinal)) continue;
    const known = threads.get(thread);
    const comments = [...(known?.comments ?? []), comment];
    threads.set(thread, { thread, path, comments, isFinal, isRequested: isRequested || Boolean(known?.isRequested) });
  }
  return [...threads.values()];
}

/** Tells whether the step may change a file. */
export function allowedPaths({ paths }: AgentStep, { scope }: VisitContext): (path: string) => boolean {
  return paths ? matcher(globsOf(paths, scope)) : () => true;
}

function readInlineComments(text: string): { thread: number; path: string; comment: string }[] {
  return [...text.matchAll(INLINE_COMMENT)].map(([, thread, path = "", inner = ""]) => {
    const words = inner.replace(/^<hunk>\n[\s\S]*?\n<\/hunk>\n/, "");
    const comment = createHash("sha256").update(`${thread} ${words}`).digest("base64url").slice(0, 8);
    return { thread: Number(thread), path: path.replaceAll("&quot;", '"'), comment };
  });
}
