import type { Check } from "../../render/checks.js";
import type { Api } from "../api.js";

/** The commit statuses that are Towpath's, read once for each commit and written only when they change. */
export class Statuses {
  private readonly commits = new Map<string, Map<string, Check>>();

  constructor(private readonly api: Api) {}

  /** For a commit that this job has just made, and that so has none. */
  isNew(commit: string): void {
    if (!this.commits.has(commit)) this.commits.set(commit, new Map());
  }

  async on(commit: string): Promise<ReadonlyMap<string, Check>> {
    const known = this.commits.get(commit) ?? (await this.read(commit));
    this.commits.set(commit, known);
    return known;
  }

  async outdated(commit: string, checks: readonly Check[]): Promise<Check[]> {
    const known = await this.on(commit);
    return checks.filter(({ name, state, description }) => {
      const there = known.get(name.toLowerCase());
      return there?.state !== state || there.description !== description;
    });
  }

  async write(commit: string, checks: readonly Check[]): Promise<void> {
    for (const check of await this.outdated(commit, checks)) {
      const { name: context, state, description, url: target_url } = check;
      await this.api.octokit.repos.createCommitStatus({
        ...this.api.repo,
        sha: commit,
        context,
        state,
        description,
        target_url,
      });
      this.commits.get(commit)?.set(context.toLowerCase(), check);
    }
  }

  private async read(ref: string): Promise<Map<string, Check>> {
    const checks = new Map<string, Check>();
    for (let page = 1, more = true; more; page++) {
      const { data } = await this.api.octokit.repos.getCombinedStatusForRef({
        ...this.api.repo,
        ref,
        per_page: 100,
        page,
      });
      for (const { context, state, description } of data.statuses.filter((status) =>
        /^towpath(\/|$)/i.test(status.context),
      )) {
        checks.set(context.toLowerCase(), {
          name: context,
          state: state as Check["state"],
          description: description ?? "",
        });
      }
      more = data.statuses.length === 100;
    }
    return checks;
  }
}
