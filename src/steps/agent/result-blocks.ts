import type { ResultSchema } from "./schema.js";

/** A part of an agent's message that may hold JSON. */
export interface Block {
  /** With its tags or its fence. */
  whole: string;
  inner: string;
  /** Its closing tag or fence is there. */
  isClosed: boolean;
}

/**
 * The blocks that open at the start of a line, or else one that ends the message. Any other tag is only a mention, in a
 * sentence or a JSON string. A block that is never closed is listed too, since it may be the agent's last word.
 */
export function listTaggedBlocks(text: string, tag: string): Block[] {
  const [opening, closing] = [`<${tag}>`, `</${tag}>`];
  const atLineStart = new RegExp(`^[ \\t]*(?=${opening})`, "gm");
  const starts = [...text.matchAll(atLineStart)].map((match) => match.index + match[0].length);
  const end = text.lastIndexOf(closing);
  const endsMessage = end >= 0 && /^[\s`]*$/.test(text.slice(end + closing.length));
  if (starts.length === 0 && endsMessage && text.lastIndexOf(opening, end) >= 0) starts.push(text.indexOf(opening));
  return starts.map((start, index) => {
    const rest = text.slice(start + opening.length, starts[index + 1]);
    const length = rest.lastIndexOf(closing);
    const inner = length < 0 ? rest : rest.slice(0, length);
    return {
      whole: opening + inner + (length < 0 ? "" : closing),
      inner: inner.trim().replace(/^```\w*|```$/g, ""),
      isClosed: length >= 0,
    };
  });
}

/** The objects without tags, in a code fence or at the end of the text, that name every key which the schema requires. */
export function listUntaggedResults(text: string, schema: ResultSchema): Block[] {
  const keys = Array.isArray(schema.required) ? schema.required.map(String) : [];
  if (keys.length === 0) return [];
  const fences = [...text.matchAll(/^```[\w ]*\r?\n(\{[\s\S]*?)(?:^```[ \t]*$|(?![\s\S]))/gm)];
  const last = fences.at(-1);
  const bare = /^\{[\s\S]*/m.exec(text.slice(last ? last.index + last[0].length : 0));
  return [...fences, ...(bare ? [bare] : [])]
    .map(([whole, inner = whole]) => ({ whole: whole.trimEnd(), inner, isClosed: /^```[\s\S]*\n```\s*$/.test(whole) }))
    .filter(({ inner }) => keys.every((key) => inner.includes(key)));
}

/** Layout, escapes and a diff's marks do not hide a quotation, since only words and brackets are compared. */
export function isQuotedFrom(sources: readonly string[], text: string): boolean {
  const reduce = (all: string): string => all.replace(/\\[nrt]|[^\p{L}\p{N}{}[\]]/gu, "");
  return sources.some((source) => reduce(source).includes(reduce(text)));
}
