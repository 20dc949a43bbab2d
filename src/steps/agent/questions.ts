import type { Question, QuestionRequest } from "../../engine/events.js";
import type { Visit } from "../../engine/state.js";
import type { Json } from "../../workflow/value.js";
import { conformToSchema } from "./conform.js";
import { findSchemaFaults, type ResultSchema, TEXT } from "./schema.js";

const QUESTIONS: ResultSchema = {
  type: "array",
  minItems: 1,
  maxItems: 20,
  items: {
    type: "object",
    required: ["text"],
    properties: {
      text: { ...TEXT, maxLength: 1500 },
      options: { type: "array", maxItems: 8, items: { ...TEXT, maxLength: 300 } },
      recommended: { type: "integer", minimum: 1 },
    },
  },
};

type AskedQuestion = { text: string; options?: string[]; recommended?: number };

export function parseQuestions(given: Json): { questions?: Question[]; faults: string[] } {
  const value = conformToSchema(given, QUESTIONS);
  const faults = findSchemaFaults(value, QUESTIONS, "questions");
  return faults.length > 0 ? { faults } : { faults, questions: (value as AskedQuestion[]).map(toQuestion) };
}

function toQuestion({ text, options = [], recommended = 0 }: AskedQuestion): Question {
  return { text, options, recommended: options[recommended - 1] === undefined ? undefined : recommended - 1 };
}

/** Questions that still lack an answer. Resuming must leave them word for word, with the answers given so far. */
export function findPendingQuestions({ request, answers }: Visit): QuestionRequest | undefined {
  return request?.kind === "questions" && (answers?.size ?? 0) < request.questions.length ? request : undefined;
}
