import { type Api, hasNextPage } from "../client/api.js";
import type { Check } from "../render/checks.js";
import type { CheckStore } from "./statuses.js";

/** Checks as commit statuses, since GitHub advises against making check runs with a job's own token. */
export function commitStatuses({ octokit, repo }: Api): CheckStore {
  return {
    async read(ref) {
      const checks: Check[] = [];
      for (let page = 1, more = true; more; page++) {
        const response = await octokit.repos.getCombinedStatusForRef({ ...repo, ref, per_page: 100, page });
        for (const { context, state, description, target_url } of response.data.statuses)
          checks.push({
            name: context,
            state: state as Check["state"],
            description: description ?? "",
            url: target_url ?? undefined,
          });
        more = hasNextPage(response);
      }
      return checks;
    },
    async write(sha, { name: context, state, description, url: target_url }) {
      await octokit.repos.createCommitStatus({ ...repo, sha, context, state, description, target_url });
    },
  };
}
