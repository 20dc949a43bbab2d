import { type Check, isOwnCheck } from "../render/checks.js";
import type { ThreadServices } from "../services.js";
import { decodeReason, encodeReason } from "./check-reasons.js";
import { CheckRuns } from "./check-runs.js";
import { commitStatuses } from "./commit-statuses.js";

export interface CheckStore {
  /** Where several have one name, the last counts. */
  read(commit: string): Promise<Check[]>;
  write(commit: string, check: Check): Promise<void>;
  /** Whether the check differs from GitHub's in more than its state and description. */
  differs?(commit: string, check: Check): boolean;
}

/** The checks that are Towpath's, read once for each commit and written only when they change. */
export class Statuses {
  private readonly commits = new Map<string, Map<string, Check>>();
  private readonly store: CheckStore;

  constructor(services: Pick<ThreadServices, "api" | "app" | "url" | "secrets">) {
    this.store = services.app ? new CheckRuns(services, services.app) : commitStatuses(services.api);
  }

  /** For a commit that this job has just made, and that so has none. */
  markNew(commit: string): void {
    if (!this.commits.has(commit)) this.commits.set(commit, new Map());
  }

  async on(commit: string): Promise<ReadonlyMap<string, Check>> {
    const known = this.commits.get(commit) ?? (await this.read(commit));
    this.commits.set(commit, known);
    return known;
  }

  async outdated(commit: string, checks: readonly Check[]): Promise<Check[]> {
    const known = await this.on(commit);
    return checks.filter((check) => {
      const there = known.get(check.name.toLowerCase());
      return (
        there?.state !== check.state || there.description !== check.description || this.store.differs?.(commit, check)
      );
    });
  }

  async write(commit: string, checks: readonly Check[]): Promise<void> {
    for (const check of await this.outdated(commit, checks)) {
      await this.store.write(commit, encodeReason(check));
      this.commits.get(commit)?.set(check.name.toLowerCase(), check);
    }
  }

  private async read(commit: string): Promise<Map<string, Check>> {
    const ours = (await this.store.read(commit)).filter(({ name }) => isOwnCheck(name));
    return new Map(ours.map((check) => [check.name.toLowerCase(), decodeReason(check)]));
  }
}
