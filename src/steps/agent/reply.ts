import { isDeepStrictEqual } from "node:util";
import type { Question } from "../../engine/events.js";
import type { AgentStep } from "../../workflow/model.js";
import type { Json } from "../../workflow/value.js";
import { conformToSchema } from "./conform.js";
import { parseLooseJson } from "./loose-json.js";
import { parseQuestions } from "./questions.js";
import { type Block, isQuotedFrom, listTaggedBlocks, listUntaggedResults } from "./result-blocks.js";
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

export function buildRepairPrompt(faults: readonly string[], schema: ResultSchema | undefined): string {
  const list = faults.map((fault) => `- ${fault}`).join("\n");
  const ask = `# Repair\n\nTowpath checked the step and cannot accept it yet:\n\n${list}\n\nPut that right now, undoing any change that is not allowed. This is the only second try.`;
  return `${[ask, describeResultFormat(schema)].filter(Boolean).join("\n\n")}\n`;
}

export interface ParsedReply {
  /** The agent's words without its result or questions. */
  prose: string;
  /** The result or the questions as they were written. */
  block?: string;
  result?: Json;
  questions?: Question[];
  faults: string[];
}

const RESULT_TAG = "towpath-result";

/** `shown` is what the agent was given to read. A result that it only quotes from there is not its own. */
export function readReply(text: string, schema: ResultSchema | undefined, shown: readonly string[] = []): ParsedReply {
  const asked = listTaggedBlocks(text, "towpath-questions").at(-1);
  const tagged = listTaggedBlocks(text, RESULT_TAG);
  const prose = withoutBlocks(text, asked ? [asked, ...tagged] : tagged);
  if (asked) return { prose, block: asked.whole, ...parseBlock(asked, "questions", parseQuestions) };
  if (!schema) return { prose, faults: [] };

  const read = (block: Block): ParsedBlock => parseResult(block, schema);
  // A workflow's own prompt may spell out the very block that it wants. Nobody dictates a review.
  const own = tagged.filter(
    ({ whole, inner }) => !isPlaceholder(inner) && !(schema === REVIEW && isQuotedFrom(shown, whole)),
  );
  const untagged = listUntaggedResults(prose, schema).filter(({ inner }) => !isQuotedFrom(shown, inner));
  // Without tags, only its place at the very end says that a block is the answer.
  const given = own.at(-1) ?? untagged.findLast(({ whole }) => text.trimEnd().endsWith(whole));
  if (!given) return { prose, faults: [`Its last message has no <${RESULT_TAG}> block of its own.`] };
  const parsed = read(given);
  // Beside a tagged result, other JSON is only a rival if it would do as a result.
  const rivals = [
    ...own.map(read),
    ...untagged.map(read).filter(({ faults }) => own.length === 0 || faults.length === 0),
  ];
  if (parsed.faults.length === 0 && rivals.some(({ result }) => !isDeepStrictEqual(result, parsed.result)))
    return { prose, faults: ["Its last message has several results, which differ. Give exactly one."] };
  return { prose: own.length > 0 ? prose : withoutBlocks(prose, [given]), block: given.whole, ...parsed };
}

function withoutBlocks(text: string, blocks: readonly Block[]): string {
  return blocks.reduce((rest, { whole }) => rest.replace(whole, ""), text).trim();
}

function isPlaceholder(inner: string): boolean {
  return /^[\s.…]*$/.test(inner);
}

type ParsedBlock = Omit<ParsedReply, "prose" | "block">;

function parseResult(block: Block, schema: ResultSchema): ParsedBlock {
  return parseBlock(block, "result", (value) => {
    const result = conformToSchema(value, schema);
    return { result, faults: findSchemaFaults(result, schema, "result") };
  });
}

function parseBlock({ inner, isClosed }: Block, name: string, read: (value: Json) => ParsedBlock): ParsedBlock {
  let value: Json;
  try {
    value = parseLooseJson(inner, isClosed);
  } catch (error) {
    return { faults: [`Its ${name} block is not JSON: ${(error as Error).message}`] };
  }
  return read(value);
}
