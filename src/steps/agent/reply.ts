import type { Question } from "../../engine/events.js";
import type { AgentStep } from "../../workflow/model.js";
import type { Json } from "../../workflow/value.js";
import { parseQuestions } from "./questions.js";
import { findSchemaFaults, type ResultSchema, TEXT } from "./schema.js";

const REVIEW: ResultSchema = {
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
    earlier_findings: {
      type: "array",
      items: {
        type: "object",
        required: ["number", "outcome"],
        properties: {
          number: { type: "integer" },
          outcome: { enum: ["fixed", "open", "withdrawn"] },
          note: { type: "string" },
        },
      },
    },
  },
};

const PULL_REQUEST: ResultSchema = {
  type: "object",
  required: ["title", "body"],
  properties: { title: { ...TEXT, maxLength: 200 }, body: { ...TEXT, maxLength: 20_000 } },
};

export function getResultSchema({ result }: AgentStep): ResultSchema | undefined {
  return typeof result === "string" ? { review: REVIEW, "pull-request": PULL_REQUEST }[result] : result;
}

export function describeResultFormat(schema: ResultSchema | undefined): string {
  if (!schema) return "";
  return `When you are done, end your last message with your result as JSON, on lines of its own between <towpath-result> and </towpath-result>. It must fit this JSON Schema:\n\n${JSON.stringify(schema)}`;
}

export interface ParsedReply {
  /** The agent's words without the tagged parts. */
  prose: string;
  result?: Json;
  questions?: Question[];
  faults: string[];
}

export function readReply(text: string, schema: ResultSchema | undefined): ParsedReply {
  const asked = findTaggedBlock(text, "towpath-questions");
  const given = findTaggedBlock(text, "towpath-result");
  const prose = [asked, given].reduce((rest, tag) => (tag ? rest.replace(tag.whole, "") : rest), text).trim();
  if (asked) return { prose, ...parseBlock(asked.inner, "questions", parseQuestions) };
  if (!schema) return { prose, faults: [] };
  if (!given) return { prose, faults: ["Its last message has no <towpath-result> block."] };
  return {
    prose,
    ...parseBlock(given.inner, "result", (result) => ({ result, faults: findSchemaFaults(result, schema, "result") })),
  };
}

/** The last block that opens at the start of a line. A tag inside a sentence or a JSON string is only a mention. */
function findTaggedBlock(text: string, tag: string): { whole: string; inner: string } | undefined {
  const end = text.lastIndexOf(`</${tag}>`);
  const before = text.slice(0, Math.max(end, 0));
  const opening = [...before.matchAll(new RegExp(`^[ \\t]*<${tag}>`, "gm"))].at(-1)?.index;
  const start = before.indexOf(`<${tag}>`, opening ?? 0);
  const closesMessage = end >= 0 && /^[\s`]*$/.test(text.slice(end + tag.length + 3));
  if (start < 0 || (opening === undefined && !closesMessage)) return undefined;
  const inner = before.slice(start + tag.length + 2).trim();
  return { whole: text.slice(start, end + tag.length + 3), inner: inner.replace(/^```\w*|```$/g, "") };
}

type ParsedBlock = Omit<ParsedReply, "prose">;

function parseBlock(text: string, name: string, read: (value: Json) => ParsedBlock): ParsedBlock {
  let value: Json;
  try {
    value = JSON.parse(text);
  } catch (error) {
    return { faults: [`Its ${name} block is not JSON: ${(error as Error).message}`] };
  }
  return read(value);
}
