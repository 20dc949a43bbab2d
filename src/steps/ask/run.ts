import { completed } from "../../engine/performer.js";
import { ProblemError } from "../../problem.js";
import { fromPlain, type Mapping, toPlain } from "../../workflow/value.js";
import { findPendingQuestions, parseQuestions } from "../agent/questions.js";
import { readLastOutput } from "../history.js";
import type { StepRunner } from "../host.js";
import type { AskStep } from "./step-type.js";

export const runAsk: StepRunner<AskStep> = async (step, context) => {
  const pending = findPendingQuestions(context.visit);
  if (pending) return { kind: "waiting", request: pending };
  const given = context.visit.request ? [] : (toPlain(step.questions.evaluate(context.scope)) ?? []);
  if (!Array.isArray(given) || given.length > 0) {
    const { questions, faults } = parseQuestions(given);
    if (questions) return { kind: "waiting", request: { kind: "questions", questions } };
    throw new ProblemError({
      code: "step.bad-value",
      message: `The \`questions\` of step "${step.id}" must be a list of questions, each with a \`text\`.`,
      next: "Correct the key, or the step that fills it.",
      detail: faults.join("\n"),
    });
  }
  const answers = (context.visit.exchanges ?? []).map((exchange) => ({ ...exchange }));
  const text = answers.map(({ question, answer }) => `Q: ${question}\nA: ${answer}`).join("\n\n");
  const history = [readLastOutput<{ history: string }>(context).history, text].filter(Boolean).join("\n\n");
  return completed(fromPlain({ answers, text, history }) as Mapping);
};
