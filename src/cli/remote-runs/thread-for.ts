import { ifMissing } from "../../github/client/api.js";
import { issueNamedIn } from "../../github/thread/branch-names.js";
import { ProblemError } from "../../problem.js";
import { asking, type Connection } from "../../setup/connection.js";

/** Of all hidden branches, the one for an issue or pull request. Towpath's own pull requests share their issue's. */
export async function threadFor(
  connection: Connection,
  threads: ReadonlyMap<number, string>,
  number: number,
): Promise<Map<number, string>> {
  const owner = threads.has(number) ? number : await issueOfPull(connection, number);
  const commit = threads.get(owner);
  if (commit !== undefined) return new Map([[owner, commit]]);
  throw new ProblemError({
    code: "run.not-found",
    message: `${connection.fullName} has no stored run for #${number}.`,
    next: `\`towpath status --repo ${connection.fullName} --all\` lists the runs.`,
  });
}

async function issueOfPull({ api: { octokit, repo } }: Connection, pull_number: number): Promise<number> {
  const request = octokit.pulls.get({ ...repo, pull_number }).catch(ifMissing);
  const pull = await asking(`read #${pull_number}`, "read access to pull requests", request);
  return issueNamedIn(pull?.data.head.ref ?? "") ?? pull_number;
}
