import { ifMissing, isRefusal } from "../client/api.js";
import { labelNames } from "../client/label-names.js";
import { ROLL_UP, unseenCheck } from "../render/checks.js";
import type { ThreadServices } from "../services.js";
import { isTowpathBranch, type PullFacts } from "../thread/branch-names.js";
import type { Located } from "../thread/locate.js";
import { marker } from "../thread/markers.js";
import { findBlockingRequest, isOneOff } from "../thread/one-off.js";
import type { ThreadReader } from "../thread/reader.js";
import { isWithdrawn } from "../thread/run-standing.js";
import type { ThreadStore } from "../thread/store.js";
import type { Statuses } from "./statuses.js";

const RUN_LABEL = "towpath-run";
const RUN_LINE = marker("run");

/** The timeline events after which the labels or the head may differ from what was read. */
const CHANGING_EVENTS = ["labeled", "unlabeled", "committed", "head_ref_force_pushed"];

type Labelled = Parameters<typeof labelNames>[0];
type MarkedPull = PullFacts & Labelled & { body: string | null };

/**
 * Tells the relays that a person's pull request has a run. They see only an event's payload, and pass every push to a
 * pull request that is not marked. There are two marks, a label and a hidden line in the description, so that one still
 * holds while the other, removed by a person or a tool, is being put back.
 */
export class RunMarks {
  private known?: { pull: MarkedPull; changes: number };

  constructor(
    private readonly services: Pick<ThreadServices, "api" | "app" | "url" | "log">,
    private readonly located: Located,
    private readonly reader: ThreadReader,
    private readonly statuses: Statuses,
  ) {}

  async areOutdated(): Promise<boolean> {
    const pull = await this.read();
    return pull !== undefined && (hasLabel(pull) !== this.areWanted || hasLine(pull) !== this.areWanted);
  }

  /** Only under the lease. */
  async write(): Promise<void> {
    if (!this.areWanted && this.located.store.needsSave) return;
    const pull = (await this.areOutdated()) ? await this.change() : await this.read();
    if (pull) await this.holdUnseenHead(pull);
  }

  private get areWanted(): boolean {
    return hasRun(this.located.store);
  }

  /** Undefined where no mark is needed: the App hears every push, and the relays know Towpath's branches by name. */
  private async read(): Promise<MarkedPull | undefined> {
    const { services, reader } = this;
    const { store } = this.located;
    if (services.app || store.thread.kind !== "pull" || store.commit === undefined) return undefined;
    const changes = reader
      .timeline(store.number)
      .items.filter(({ event = "" }) => CHANGING_EVENTS.includes(event)).length;
    if (this.known?.changes !== changes) this.known = { pull: await this.fetch(), changes };
    return isTowpathBranch(this.known.pull) ? undefined : this.known.pull;
  }

  private async fetch(): Promise<MarkedPull> {
    const { octokit, repo } = this.services.api;
    return (await octokit.pulls.get({ ...repo, pull_number: this.located.store.number })).data;
  }

  /** Returns the pull request as it stands afterwards. GitHub may refuse one mark, as for a description that is full. */
  private async change(): Promise<MarkedPull | undefined> {
    const { areWanted, services } = this;
    const { octokit, repo } = services.api;
    const issue = { ...repo, issue_number: this.located.store.number };
    // The description is replaced whole, so it must be the very latest.
    const pull = await this.fetch();
    const body = areWanted ? `${pull.body ?? ""}\n\n${RUN_LINE}` : withoutLine(pull.body ?? "");
    const results = await Promise.allSettled([
      hasLabel(pull) !== areWanted &&
        (areWanted
          ? octokit.issues.addLabels({ ...issue, labels: [RUN_LABEL] })
          : octokit.issues.removeLabel({ ...issue, name: RUN_LABEL }).catch(ifMissing)),
      hasLine(pull) !== areWanted && octokit.pulls.update({ ...repo, pull_number: pull.number, body }),
    ]);
    this.known = undefined;
    const errors = results.flatMap((result) => (result.status === "rejected" ? [result.reason] : []));
    for (const error of errors) {
      if (errors.length === results.length || !isRefusal(error)) throw error;
      services.log(`GitHub refused one of the two marks of a run: ${error.message}`);
    }
    return this.read();
  }

  /** A relay may have passed a push that came just before the marks, and working steps do not look at the branch. */
  private async holdUnseenHead({ head, state }: MarkedPull): Promise<void> {
    const { services, located, statuses } = this;
    const { current, thread, number } = located.store;
    const hasSay = findBlockingRequest(thread) || (current && !isWithdrawn(current.run.state) && !isOneOff(current));
    const seen = current ? current.branch.remote : located.pull?.head.sha;
    if (!hasSay || state !== "open" || head.sha === seen || (await statuses.on(head.sha)).has(ROLL_UP)) return;
    await statuses.write(head.sha, [unseenCheck(services.url, number)]);
  }
}

/** For the sweep: a run from before the marks has none, and a workflow that removes labels raises no event. */
export function lacksRunLabel(store: ThreadStore, pull: Labelled): boolean {
  return store.thread.kind === "pull" && hasRun(store) && !hasLabel(pull);
}

function hasRun({ current, thread }: ThreadStore): boolean {
  return thread.pending !== undefined || (current !== undefined && !isWithdrawn(current.run.state));
}

function hasLabel(pull: Labelled): boolean {
  return labelNames(pull).some((name) => name.toLowerCase() === RUN_LABEL);
}

function hasLine({ body }: MarkedPull): boolean {
  return body?.includes(RUN_LINE) ?? false;
}

function withoutLine(body: string): string {
  return body.replace(new RegExp(`(\\r?\\n){0,2}${RUN_LINE}`, "g"), "");
}
