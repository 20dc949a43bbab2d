import { ProblemError } from "../../problem.js";
import type { StepHost } from "../../steps/host.js";
import { isRefusal } from "../client/api.js";
import { labelNames } from "../client/label-names.js";
import type { Services } from "../services.js";

export async function addLabel(
  { octokit, repo }: Services["api"],
  ...[target, label]: Parameters<StepHost["addLabel"]>
): ReturnType<StepHost["addLabel"]> {
  const repository = `${repo.owner}/${repo.repo}`;
  const refusal = (message: string, next: string): ProblemError =>
    new ProblemError({ code: "github.label-refused", message, next });
  if (target.repository && target.repository.toLowerCase() !== repository.toLowerCase()) {
    throw refusal(`A run can add labels only in ${repository}.`, "Remove the step's `repository`.");
  }
  try {
    const { data } = await octokit.issues.get({ ...repo, issue_number: target.number });
    if (Boolean(data.pull_request) !== (target.kind === "pull_request"))
      throw refusal(`#${target.number} is not a ${target.kind}.`, "Correct the step's `target`.");
    const added = !labelNames(data).some((known) => known.toLowerCase() === label.toLowerCase());
    if (added) await octokit.issues.addLabels({ ...repo, issue_number: target.number, labels: [label] });
    return { repository, added };
  } catch (error) {
    if (!isRefusal(error)) throw error;
    throw refusal(
      `GitHub refused to label #${target.number}: ${(error as Error).message}`,
      "Check the step's `number` and `label`.",
    );
  }
}
