import { completed, failed } from "../engine/performer.js";
import { problemOf } from "../problem.js";
import type { GitHubStep } from "../workflow/model.js";
import { mapping } from "../workflow/value.js";
import type { StepRunner } from "./host.js";

export const runGitHub: StepRunner<GitHubStep> = async (step, { scope }, host) => {
  const kind = step.target.render(scope).trim();
  const number = step.number.render(scope).trim();
  const label = step.label.render(scope).trim();
  const repository = step.repository?.render(scope).trim() || undefined;
  const invalid = (field: string, wanted: string): ReturnType<typeof failed> =>
    failed({
      code: "github.bad-field",
      message: `The \`${field}\` of step "${step.id}" is not ${wanted}.`,
      next: "Correct the field, or the input that fills it.",
    });
  if (kind !== "issue" && kind !== "pull_request") return invalid("target", "`issue` or `pull_request`");
  if (!/^[1-9]\d{0,9}$/.test(number)) return invalid("number", "a positive whole number");
  if (label === "") return invalid("label", "a label's name");
  if (repository && !/^\w[\w.-]*\/[\w.-]+$/.test(repository)) return invalid("repository", "`owner/name`");
  try {
    const done = await host.addLabel({ repository, kind, number: Number(number) }, label);
    return completed(
      mapping({ repository: done.repository, target: kind, number: BigInt(number), label, added: done.added }),
    );
  } catch (error) {
    return failed(problemOf(error));
  }
};
