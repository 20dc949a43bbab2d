import type { Discussion } from "../../steps/agent/discussion.js";
import { decodeMapping, isMapping } from "../../workflow/value.js";
import { ownWords } from "../commands/act.js";
import { unhandledInputs } from "../commands/apply.js";
import type { DecideContext } from "../commands/input.js";
import { listNamedGates } from "../commands/named-gates.js";
import { parseComment } from "../commands/syntax/parse-comment.js";
import type { DiscussionReader } from "../discussion/reader.js";
import { MAX_UNHEARD } from "../render/unheard.js";
import type { CurrentRun } from "../thread/current-run.js";

/** The discussion for a run's next agent. What it leaves out is recorded, for the status and the next gate to show. */
export async function readRunDiscussion(
  context: DecideContext,
  current: CurrentRun,
  discussionReader: DiscussionReader,
): Promise<Discussion> {
  const { store } = context;
  const { run, bundle, onGitHub } = current;
  const issue = decodeMapping(run.state.start.roots).get("issue");
  const words = ownWords(bundle);
  const unapplied = unhandledInputs(context).filter(
    (input) => input.kind !== "comment" || parseComment(input.body, false, words),
  );
  const waiting = new Set([...unapplied, ...onGitHub.deferredRevisions].map(({ key }) => key));
  const discussion = await discussionReader.read({
    request: isMapping(issue) ? String(issue.get("text")) : "",
    on: store.number,
    formerPull: onGitHub.formerPull,
    names: [
      ...words,
      bundle.root.id,
      ...bundle.root.board.actions.map(({ command }) => command),
      ...listNamedGates(current).flatMap(({ names }) => names),
    ],
    isWaiting: (key) => waiting.has(key),
  });
  const unheard = { items: discussion.unheard.slice(-MAX_UNHEARD), count: discussion.unheard.length };
  const known = onGitHub.unheard ?? { items: [], count: 0 };
  if (JSON.stringify(unheard) !== JSON.stringify(known)) store.record({ type: "unheard", ...unheard });
  return discussion;
}
