import { hasEnded } from "../../engine/state.js";
import { parseHiddenRef } from "../../github/thread/hidden-refs.js";
import { CATCH_UP_MS } from "../../github/thread/state.js";
import { ProblemError, problemOf } from "../../problem.js";
import type { RefUpdate } from "../../runtime/git/repository.js";
import { asking, type Connection } from "../../setup/connection.js";
import { type Archive, type StoredBranch, threadsIn } from "./archive.js";
import { readHistory } from "./journals.js";

const DAY_MS = 24 * 3600_000;
/** Without its journal, a thread's commands of the last few days would look new, and be applied again. */
export const MIN_DAYS = Math.floor(CATCH_UP_MS / DAY_MS) + 1;
/** Few enough for any system's command line. */
const THREADS_PER_PUSH = 100;

export interface Finished {
  number: number;
  title: string;
  updatedAt: string;
  /** Whether it holds work that never reached a branch. */
  unpushed: boolean;
  branches: string[];
  refs: RefUpdate[];
}

type OwnedRefs = Pick<Finished, "refs" | "unpushed">;

/** The threads whose runs have all ended, at least `days` ago, and that have no open pull request. */
export async function findFinished(connection: Connection, archive: Archive, days: number): Promise<Finished[]> {
  const refs = await archive.refs();
  const owned = new Map<number, OwnedRefs>();
  for (const [name, from] of refs) {
    const ref = parseHiddenRef(name);
    if (!ref) continue;
    const own = owned.get(ref.number) ?? { refs: [], unpushed: false };
    own.refs.push({ ref: `${archive.prefix}/${name}`, from });
    own.unpushed ||= ref.kind === "unpushed";
    owned.set(ref.number, own);
  }
  const found: Finished[] = [];
  for await (const stored of archive.read(threadsIn(refs))) {
    const finished = ifFinished(stored, owned.get(stored.number) as OwnedRefs);
    if (finished && Date.parse(finished.updatedAt) <= Date.now() - days * DAY_MS) found.push(finished);
  }
  return (await withoutOpenPulls(connection, found)).sort((a, b) => a.number - b.number);
}

function ifFinished(stored: StoredBranch, owned: OwnedRefs): Finished | undefined {
  try {
    const { thread, events, state, updatedAt } = readHistory(stored);
    const isOwed = thread.outbox.size + thread.asks.size > 0;
    if (thread.holder || thread.pending || isOwed || (state && !hasEnded(state))) return undefined;
    const branches = events.flatMap((event) => (event.type === "began" ? event.placement.branch : []));
    return { number: stored.number, title: thread.onGitHub?.title ?? "", updatedAt, branches, ...owned };
  } catch (error) {
    // What cannot be read is not known to be finished.
    problemOf(error);
    return undefined;
  }
}

async function withoutOpenPulls({ api: { octokit, repo } }: Connection, found: Finished[]): Promise<Finished[]> {
  const request = octokit.paginate(octokit.pulls.list, { ...repo, state: "open", per_page: 100 });
  const pulls = await asking("list the open pull requests", "read access to pull requests", request);
  const open = new Set(pulls.flatMap(({ number, head }) => [number, head.ref]));
  return found.filter(({ number, branches }) => ![number, ...branches].some((key) => open.has(key)));
}

/** Yields the numbers that are gone. A thread that has changed, or had its pull request reopened, is left whole. */
export async function* remove(connection: Connection, archive: Archive, found: Finished[]): AsyncGenerator<number> {
  const still = await withoutOpenPulls(connection, found);
  for (let from = 0; from < still.length; from += THREADS_PER_PUSH) {
    let batch = still.slice(from, from + THREADS_PER_PUSH);
    while (batch.length > 0) {
      const result = await archive.delete(batch.flatMap(({ refs }) => refs));
      if (result.kind === "pushed") break;
      const others = batch.filter(({ refs }) => !refs.some(({ ref }) => ref === result.ref));
      if (result.kind === "refused" || others.length === batch.length) {
        throw new ProblemError({
          code: "prune.refused",
          message: "GitHub refused to delete the runs.",
          next: `Use a token with write access. If a ruleset protects ${archive.prefix}, add yourself to its bypass list while you prune.`,
          detail: result.kind === "refused" ? result.reason : undefined,
        });
      }
      batch = others;
    }
    yield* batch.map(({ number }) => number);
  }
}
