import { Validator } from "@cfworker/json-schema";
import type { Question } from "../../engine/events.js";
import type { AgentStep } from "../../workflow/model.js";
import type { Json } from "../../workflow/value.js";

type Schema = { [key: string]: Json };

const TEXT = { type: "string", minLength: 1 };

const REVIEW: Schema = {
  type: "object",
  required: ["verdict", "summary", "criteria", "findings"],
  properties: {
    verdict: { enum: ["approved", "rejected"] },
    summary: TEXT,
    criteria: {
      type: "array",
      items: {
        type: "object",
        required: ["id", "text", "met", "evidence"],
        properties: { id: TEXT, text: TEXT, met: { type: "boolean" }, evidence: TEXT },
      },
    },
    findings: {
      type: "array",
      items: {
        type: "object",
        required: ["severity", "title", "detail"],
        properties: {
          severity: { enum: ["blocker", "major", "minor"] },
          title: TEXT,
          detail: { type: "string" },
          file: { type: "string" },
          line: { type: "integer", minimum: 1 },
        },
      },
    },
  },
};

const PULL_REQUEST: Schema = {
  type: "object",
  required: ["title", "body"],
  properties: { title: { ...TEXT, maxLength: 200 }, body: { ...TEXT, maxLength: 20_000 } },
};

const QUESTIONS: Schema = {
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

export function schemaOf({ result }: AgentStep): Schema | undefined {
  return typeof result === "string" ? { review: REVIEW, "pull-request": PULL_REQUEST }[result] : result;
}

export function resultFormat(schema: Schema | undefined): string {
  if (!schema) return "";
  return `When you are done, end your last message with your result as JSON, on lines of its own between <towpath-result> and </towpath-result>. It must fit this JSON Schema:\n\n${JSON.stringify(schema)}`;
}

export interface Reading {
  /** The agent's words without the tagged parts. */
  prose: string;
  result?: Json;
  questions?: Question[];
  faults: string[];
}

export function readReply(text: string, schema: Schema | undefined): Reading {
  const asked = tagged(text, "towpath-questions");
  const given = tagged(text, "towpath-result");
  const prose = [asked, given].reduce((rest, tag) => (tag ? rest.replace(tag.whole, "") : rest), text).trim();
  if (asked) {
    const { value, faults } = checked(asked.inner, QUESTIONS, "questions");
    return faults.length > 0
      ? { prose, faults }
      : { prose, faults, questions: (value as AskedQuestion[]).map(questionOf) };
  }
  if (!schema) return { prose, faults: [] };
  if (!given) return { prose, faults: ["Its last message has no <towpath-result> block."] };
  const { value, faults } = checked(given.inner, schema, "result");
  return { prose, faults, result: value };
}

type AskedQuestion = { text: string; options?: string[]; recommended?: number };

function questionOf({ text, options = [], recommended = 0 }: AskedQuestion): Question {
  return { text, options, recommended: options[recommended - 1] === undefined ? undefined : recommended - 1 };
}

/** The last block that opens at the start of a line. A tag inside a sentence or a JSON string is only a mention. */
function tagged(text: string, tag: string): { whole: string; inner: string } | undefined {
  const end = text.lastIndexOf(`</${tag}>`);
  const before = text.slice(0, Math.max(end, 0));
  const opening = [...before.matchAll(new RegExp(`^[ \\t]*<${tag}>`, "gm"))].at(-1)?.index;
  const start = before.indexOf(`<${tag}>`, opening ?? 0);
  const closesMessage = text.slice(end).replace(/[\s`]+$/, "") === `</${tag}>`;
  if (start < 0 || (opening === undefined && !closesMessage)) return undefined;
  const inner = before.slice(start + tag.length + 2).trim();
  return { whole: text.slice(start, end + tag.length + 3), inner: inner.replace(/^```\w*|```$/g, "") };
}

function checked(text: string, schema: Schema, what: string): { value?: Json; faults: string[] } {
  let value: Json;
  try {
    value = JSON.parse(text);
  } catch (error) {
    return { faults: [`Its ${what} block is not JSON: ${(error as Error).message}`] };
  }
  const { errors } = new Validator(structuredClone(schema), "2020-12", false).validate(value);
  const leaves = errors.filter(({ keyword }) => keyword !== "properties" && keyword !== "items");
  const faults = leaves.slice(0, 10).map((e) => `In its ${what} block, at ${e.instanceLocation}: ${e.error}`);
  return { value, faults };
}
