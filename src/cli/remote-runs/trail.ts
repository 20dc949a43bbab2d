import type { RunEvent, Stamped } from "../../engine/events.js";
import { short, spending } from "../../github/render/view.js";
import type { ThreadEvent } from "../../github/thread/events.js";
import type { Connection } from "../../setup/connection.js";
import { Archive, threadsIn } from "./archive.js";
import { readHistory, readRunEvents } from "./journals.js";
import { threadFor } from "./thread-for.js";

export type Entry =
  ({ journal: "thread" } & Stamped<ThreadEvent>) | ({ journal: "run"; run: string } & Stamped<RunEvent>);

/** Every event of an issue or pull request and of each of its runs, oldest first. */
export function readTrail(connection: Connection, number: number): Promise<Entry[]> {
  return Archive.use(connection, async (archive) => {
    const entries: Entry[] = [];
    for await (const stored of archive.read(await threadFor(connection, threadsIn(await archive.refs()), number))) {
      const { events } = readHistory(stored);
      const runs = events.flatMap((event) => (event.type === "began" ? event.placement.runId : []));
      for (const event of events) entries.push({ journal: "thread", ...event });
      for (const run of runs) {
        for (const event of readRunEvents(stored, run)) entries.push({ journal: "run", run, ...event });
      }
    }
    return entries.sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  });
}

/** Undefined for Towpath's own book-keeping. */
export function describeThreadEvent(event: ThreadEvent): string | undefined {
  const at = (commit: string | undefined): string => (commit ? ` at ${short(commit)}` : "");
  switch (event.type) {
    case "leased":
      return `Actions run ${event.job.runId}, attempt ${event.job.attempt}, took up the work`;
    case "requested":
      return event.problem && `${event.request?.by} asked for a run, which could not start: ${event.problem.message}`;
    case "began": {
      const { by, runId, branch, rules } = event.placement;
      return `${by} started run ${runId} on ${branch}, under the rules${at(rules)}`;
    }
    case "left":
      return "the run left the pull request to its author";
    case "asked":
      return `${event.ask.by} asked on #${event.ask.on}: ${event.ask.text}`;
    case "ask-ended":
      return event.usage.calls > 0 ? `the agent for a question used ${spending(event.usage)}` : undefined;
    case "retried":
      return `retried under the rules${at(event.rules)}`;
    case "pull-opened":
      return `opened pull request #${event.pull.number}`;
    case "pull-closed":
      return `the pull request was ${event.closed ? "closed" : "reopened"}`;
    case "pushed":
      return event.head && `the work branch stands${at(event.head)}`;
    case "parked":
      return `work that the branch refused was saved${at(event.head)}`;
    case "announced":
      return `${event.announcement.path} was put to people${at(event.announcement.commit)}`;
    case "voted": {
      const { by, choice, path, commit, review } = event.vote;
      return `${by} chose "${choice}" for ${path}${at(commit)}${review ? `, in review ${review}` : ""}`;
    }
    case "withdrawn":
      return `review ${event.review} was withdrawn`;
    case "kept":
      return `${event.kept.by} asked for changes while a step was working: ${event.kept.text}`;
    case "overridden":
      return `${event.by} overrode the towpath check${at(event.commit)}: ${event.reason}`;
    default:
      return undefined;
  }
}
