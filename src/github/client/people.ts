import type { Access } from "../../engine/gates/approvers.js";
import { ProblemError } from "../../problem.js";
import { type Api, isRefusal, statusOfError } from "./api.js";

/** Asked afresh after each reading of a thread. A failed look-up is thrown: it is neither a yes nor a no. */
export async function accessOf({ octokit, repo }: Api, username: string): Promise<Access> {
  try {
    const { data } = await octokit.repos.getCollaboratorPermissionLevel({ ...repo, username });
    if (data.permission === "admin") return "admin";
    if (data.permission !== "write") return "none";
    return data.role_name === "maintain" ? "maintain" : "write";
  } catch (error) {
    if (statusOfError(error) === 404 && /is not a user/.test((error as Error).message)) return "none";
    throw error;
  }
}

export async function isInTeam({ octokit }: Api, team: string, username: string): Promise<boolean> {
  const [org = "", team_slug = ""] = team.split("/");
  try {
    const { data } = await octokit.teams.getMembershipForUserInOrg({ org, team_slug, username });
    return data.state === "active";
  } catch (error) {
    if (!isRefusal(error)) throw error;
  }
  // GitHub answers 404 both for someone outside the team and for a token that may not see it.
  try {
    await octokit.teams.listMembersInOrg({ org, team_slug, per_page: 1 });
    return false;
  } catch (error) {
    if (!isRefusal(error)) throw error;
    throw new ProblemError({
      code: "gate.team-unreadable",
      message: `Towpath cannot see the members of the team ${team}, so it cannot tell whether you may decide. The job's own token can never read teams.`,
      next: "List the approvers by name under `users`, or use the Towpath App.",
    });
  }
}
