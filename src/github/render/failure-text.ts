import { findMarkdownProblem } from "../commands/syntax/markdown-limits.js";
import { parseMarkdown } from "../commands/syntax/visible-text.js";
import { clip, codeLine, fenced, folded, paragraphs } from "./inert.js";

const MAX_CHARACTERS = 8000;
const MAX_UNFOLDED = { characters: 400, lines: 10 };
/** A phone shows about this much of a line in a code block, which scrolls sideways and never wraps. */
const MAX_BLOCK_COLUMNS = 50;

/** What backs a problem's message, folded unless it is short. */
export function failureText(text: string): string {
  const shown = verbatim(clip(text, MAX_CHARACTERS));
  const isShort = text.length <= MAX_UNFOLDED.characters && text.trimEnd().split("\n").length <= MAX_UNFOLDED.lines;
  return isShort ? shown : folded("Details", shown);
}

/** Inert text with its own lines. Long ones are shown as inline code, which wraps at any width. */
function verbatim(text: string): string {
  if (/^[-+]{3} /m.test(text)) return fenced(text, "diff");
  const lines = text.trimEnd().split(/\r\n?|\n/);
  if (lines.every(({ length }) => length <= MAX_BLOCK_COLUMNS)) return fenced(text);
  return lines.map((line) => (line.trim() === "" ? ">" : `> ${codeLine(line)}`)).join("\n");
}

/** Does the same for the `text` blocks in a workflow's own Markdown, and folds all but their first lines. */
export function withWrappedText(markdown: string): string {
  if (!/[`~]text$/m.test(markdown) || findMarkdownProblem(markdown)) return markdown;
  let result = markdown;
  for (const node of parseMarkdown(markdown).children.toReversed()) {
    const [start, end] = [node.position?.start.offset, node.position?.end.offset];
    if (node.type !== "code" || node.lang !== "text") continue;
    const lines = node.value.split("\n");
    const [first, rest] = [lines.slice(0, MAX_UNFOLDED.lines).join("\n"), lines.slice(MAX_UNFOLDED.lines).join("\n")];
    const shown = paragraphs(verbatim(first), rest.trim() !== "" && folded("The rest", verbatim(rest)));
    result = `${result.slice(0, start)}\n${shown}\n${result.slice(end)}`;
  }
  return result;
}
