import type { RunEvent, Stamped } from "../engine/events.js";
import { ifMissing } from "../github/api.js";
import { ProblemError } from "../problem.js";
import { short } from "../render/view.js";
import { readStored } from "../store/journal.js";
import type { ThreadEvent } from "../thread/events.js";
import { Archive, threadsIn } from "./archive.js";
import { asking, type Connection } from "./connection.js";
import { historyOf, runJournal } from "./journals.js";

export type Entry =
  ({ journal: "thread" } & Stamped<ThreadEvent>) | ({ journal: "run"; run: string } & Stamped<RunEvent>);

/** Every event of an issue or pull request and of each of its runs, oldest first. */
export function readTrail(connection: Connection, number: number): Promise<Entry[]> {
  return Archive.use(connection, async (archive) => {
    const threads = threadsIn(await archive.refs());
    const owner = threads.has(number) ? number : await issueOfPull(connection, number);
    for await (const stored of archive.read(new Map([...threads].filter(([other]) => other === owner)))) {
      const { events } = historyOf(stored);
      const runs = events.flatMap((event) => (event.type === "began" ? event.placement.runId : []));
      const entries = readStored((): Entry[] => [
        ...events.map((event): Entry => ({ journal: "thread", ...event })),
        ...runs.flatMap((run) =>
          [...runJournal(stored, run).read()].map((event): Entry => ({ journal: "run", run, ...event })),
        ),
      ]);
      return entries.sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
    }
    throw new ProblemError({
      code: "run.not-found",
      message: `${connection.fullName} has no stored run for #${number}.`,
      next: `\`towpath status --repo ${connection.fullName} --all\` lists the runs.`,
    });
  });
}

async function issueOfPull({ api: { octokit, repo } }: Connection, pull_number: number): Promise<number> {
  const request = octokit.pulls.get({ ...repo, pull_number }).catch(ifMissing);
  const pull = await asking(`read #${pull_number}`, "read access to pull requests", request);
  return Number(/^towpath\/(\d+)-/.exec(pull?.data.head.ref ?? "")?.[1]);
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
      return `${event.by} overrode the roll-up${at(event.commit)}: ${event.reason}`;
    default:
      return undefined;
  }
}
