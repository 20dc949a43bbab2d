import type { Api } from "./api.js";
import { accessOf } from "./people.js";

const DECIDING = ["APPROVED", "CHANGES_REQUESTED", "DISMISSED"];

/** The people with write access whose last word on a pull request is "changes requested". A comment does not lift that. */
export async function listChangeRequesters(api: Api, pull_number: number): Promise<string[]> {
  const { octokit, repo } = api;
  const latest = new Map<string, string>();
  for (const { user, state } of await octokit.paginate(octokit.pulls.listReviews, {
    ...repo,
    pull_number,
    per_page: 100,
  }))
    if (user && DECIDING.includes(state)) latest.set(user.login, state);
  const requesters: string[] = [];
  for (const [login, state] of latest)
    if (state === "CHANGES_REQUESTED" && (await accessOf(api, login)) !== "none") requesters.push(login);
  return requesters;
}
