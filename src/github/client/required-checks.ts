import { type Api, ifRefused } from "./api.js";

/**
 * The names of the checks that rulesets and branch protection require on a branch. A private repository on a free plan
 * can have neither, and GitHub then refuses the question.
 */
export async function readRequiredChecks({ octokit, repo }: Api, branch: string): Promise<string[]> {
  const [rules = [], protectedBranch] = await Promise.all([
    octokit.paginate(octokit.repos.getBranchRules, { ...repo, branch, per_page: 100 }).catch(ifRefused),
    // The protection's own endpoint needs an admin's token. This one shows its checks to any reader.
    octokit.repos.getBranch({ ...repo, branch }).catch(ifRefused),
  ]);
  const inRulesets = rules.flatMap((rule) =>
    rule.type === "required_status_checks" ? (rule.parameters?.required_status_checks ?? []) : [],
  );
  const classic = protectedBranch?.data.protection.required_status_checks?.contexts ?? [];
  return [...new Set([...inRulesets.map(({ context }) => context), ...classic])];
}
