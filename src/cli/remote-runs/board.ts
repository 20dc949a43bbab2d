import { DEFAULT_CONFIG } from "../../config/config.js";
import { rulesFor } from "../../config/gate-rules.js";
import type { Usage } from "../../engine/events.js";
import { whoMayDecide } from "../../engine/gates/approvers.js";
import { awaited, hasEnded, NO_USAGE, type RunState, type RunStatus, statusOf } from "../../engine/state.js";
import { workflowIdsOf } from "../../engine/step-keys.js";
import { awaitsMerge, shownLane } from "../../github/render/lane.js";
import { titleOf } from "../../github/render/view.js";
import { runJournalFolder } from "../../github/thread/read-journal.js";
import type { RunOnGitHub } from "../../github/thread/state.js";
import { STEP_TYPES } from "../../methods/step-registry.js";
import { type Problem, problemOf } from "../../problem.js";
import { shelvedAt } from "../../runtime/journal/journal.js";
import { asking, type Connection } from "../../setup/connection.js";
import { compileBundle } from "../../workflow/compile.js";
import type { Workflow } from "../../workflow/model.js";
import { Archive, type StoredBranch, threadsIn } from "./archive.js";
import { readHistory } from "./journals.js";
import { threadFor } from "./thread-for.js";

/** The latest run of one issue or pull request. */
export interface Card {
  number: number;
  pull?: number;
  title: string;
  workflow?: string;
  /** For a workflow without lanes, the status. */
  lane: string;
  status: RunStatus | "not started" | "unreadable";
  /** Who must act, and on what. */
  awaits?: { who: string; what: string };
  /** When it came to stand where it does. */
  since?: string;
  usage: Usage;
}

export interface RunBoard {
  /** In the order of their workflows' lanes, and within a lane the longest wait first. */
  cards: Card[];
  /** Stored runs that are not shown, since their issues are closed. */
  closed: number;
}

const WRITERS = whoMayDecide({}, String);

/** Only the runs in scope are fetched, so the cost of the open ones does not follow how many there have been. */
export function readBoard(connection: Connection, scope: "open" | "all" | number): Promise<RunBoard> {
  return Archive.use(connection, async (archive) => {
    const [refs, open] = await Promise.all([archive.refs(), scope === "open" ? openNumbers(connection) : undefined]);
    const threads = threadsIn(refs);
    const wanted =
      typeof scope === "number"
        ? await threadFor(connection, threads, scope)
        : new Map([...threads].filter(([number]) => open?.has(number) ?? true));
    const workflows = new Map<string, Workflow>();
    const cards: Card[] = [];
    for await (const stored of archive.read(wanted)) cards.push(...cardsOf(stored, workflows));
    const lanes = [...workflows.values()].flatMap(({ board }) => [...board.lanes.values()].map(({ name }) => name));
    const order = [...new Set([...lanes, ...cards.map(({ lane }) => lane).sort()])];
    cards.sort((a, b) => order.indexOf(a.lane) - order.indexOf(b.lane) || (a.since ?? "").localeCompare(b.since ?? ""));
    return { cards, closed: open ? threads.size - wanted.size : 0 };
  });
}

/** GitHub lists pull requests among the issues. */
async function openNumbers({ api: { octokit, repo } }: Connection): Promise<Set<number>> {
  const request = octokit.paginate(octokit.issues.listForRepo, { ...repo, state: "open", per_page: 100 }, ({ data }) =>
    data.map(({ number }) => number),
  );
  return new Set(await asking("list the open issues", "read access to issues", request));
}

function cardsOf(stored: StoredBranch, workflows: Map<string, Workflow>): Card[] {
  const { number } = stored;
  const stuck = (status: Card["status"], who: string, { message }: Problem, since?: string): Card[] => [
    { number, title: "", lane: status, status, awaits: { who, what: message }, since, usage: NO_USAGE },
  ];
  try {
    const { thread, state, updatedAt } = readHistory(stored);
    const { onGitHub, pending } = thread;
    if (pending?.problem) return stuck("not started", pending.request.by, pending.problem, updatedAt);
    if (!onGitHub || !state) return [];
    // Thousands of runs share a few versions of a few workflows.
    const file = `${runJournalFolder(onGitHub.runId)}/${shelvedAt(state.start, "workflow")}`;
    const key = stored.blobs.get(file) ?? JSON.stringify(state.start.workflow);
    const workflow = workflows.get(key) ?? compileBundle(state.start.workflow, STEP_TYPES).root;
    workflows.set(key, workflow);
    const status = statusOf(state);
    const lane = shownLane(state, workflow, thread) ?? status;
    const { pull, title } = onGitHub;
    const awaits = awaitsMerge(state, thread) ? { who: WRITERS, what: "the merge" } : awaitedIn(state, onGitHub);
    const { updatedAt: since, usage } = state;
    return [{ number, pull: pull?.number, title, workflow: workflow.id, lane, status, awaits, since, usage }];
  } catch (error) {
    return stuck("unreadable", "an admin", problemOf(error));
  }
}

function awaitedIn(state: RunState, onGitHub: RunOnGitHub): Card["awaits"] {
  if (state.stop && "problem" in state.stop && !hasEnded(state))
    return { who: WRITERS, what: state.stop.problem.message };
  const visit = awaited(state);
  if (!visit) return undefined;
  const { request, stepId } = visit;
  if (request.kind === "questions") return { who: WRITERS, what: `questions from ${titleOf(visit)}` };
  const rules =
    onGitHub.announcements.findLast(({ asking }) => asking === visit.asking)?.rules ??
    rulesFor(
      { ...DEFAULT_CONFIG, ...(state.config as object) },
      workflowIdsOf(state, visit),
      stepId,
      request.approvers,
    );
  return { who: whoMayDecide(rules, (name) => `@${name}`), what: titleOf(visit) };
}
