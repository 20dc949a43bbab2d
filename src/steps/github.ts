import { completed, failed } from "../engine/performer.js";
import { problemOf } from "../problem.js";
import { blankable, convert, count, either, filled, matching, oneOf, required } from "../workflow/format/fields.js";
import { evaluated, orExpression } from "../workflow/format/template-fields.js";
import { mapping } from "../workflow/value.js";
import { defineStepType } from "./step-type.js";

const issueNumber = either(convert(count, BigInt), matching(/^[1-9]\d*$/, "its digits"));

export const githubStep = defineStepType({
  name: "github",
  traits: { cost: "low" },
  keys: {
    operation: required(oneOf("add-label"), "What to do: add-label."),
    repository: blankable(orExpression(matching(/^[\w.-]+\/[\w.-]+$/, "owner/name")), "The repository, as owner/name."),
    target: required(orExpression(oneOf("issue", "pull_request")), "Either issue or pull_request."),
    number: required(orExpression(issueNumber), "The number of the issue or pull request."),
    label: required(evaluated(filled), "The label to add."),
  },
  build: ({ repository, target, number, label }) => ({ repository, target, number, label }),
  run: async (step, { scope }, host) => {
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
  },
});
