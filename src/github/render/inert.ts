import { findMarkdownProblem } from "../commands/syntax/markdown-limits.js";
import { descendants, parseMarkdown } from "../commands/syntax/visible-text.js";

/** U+2060 WORD JOINER: unseen, but it keeps GitHub and other bots from reading what it splits. */
const JOINER = "\u2060";

/** Text in which no mention, closing keyword or slash command is live. For places without Markdown. */
export function defused(text: string): string {
  return text
    .replace(/@(?=\S)/g, `@${JOINER}`)
    .replace(
      /\b(clos|fi|resol)(?=(?:e[sd]?|x(?:e[sd])?|ve[sd]?)\b\W{0,8}(?:[\w.-]+\/[\w.-]+#|GH-|https?:|\d))/gi,
      `$1${JOINER}`,
    )
    .replace(/^([ \t]*)\//gm, `$1${JOINER}/`);
}

/**
 * Other people's or an agent's Markdown, still formatted, but unable to act: nothing in it mentions, closes, commands,
 * loads an image, or holds HTML, which includes our markers. Code is left exactly as it is, since none of that is live there.
 */
export function inert(markdown: string): string {
  const text = markdown.replace(/\r\n?/g, "\n");
  const prose = (part: string): string =>
    defused(part)
      .replace(/&(?=#|commat|num)/g, "&amp;")
      .replace(/</g, "&lt;")
      .replace(/!\[/g, `!${JOINER}[`)
      .replace(/`/g, "&#96;");
  let result = "";
  let at = 0;
  // Text that would take too long to parse is all treated as prose, which is safe.
  for (const node of findMarkdownProblem(text) ? [] : descendants(parseMarkdown(text))) {
    // In a table a bar splits a code span, and what follows it is prose again.
    const isCode = node.type === "code" || (node.type === "inlineCode" && !/[|\n]/.test(node.value));
    const [start = 0, end = 0] = [node.position?.start.offset, node.position?.end.offset];
    if (!isCode) continue;
    result += prose(text.slice(at, start)) + text.slice(start, end).replace(/<!--(?=\s*towpath)/g, `<${JOINER}!--`);
    at = end;
  }
  return result + prose(text.slice(at));
}

/** Inert text on one line, fit for a heading, a list item or a table cell. */
export function inline(text: string, limit = 400): string {
  return inert(`x ${clip(text.replace(/\s+/g, " ").trim(), limit)}`)
    .slice(2)
    .replaceAll("|", "\\|");
}

/** Inert Markdown inside a quote, whose end also closes whatever the text left open. */
export function quoted(markdown: string): string {
  return inert(markdown.trim().replace(/\r\n?/g, "\n").replace(/^/gm, "> "));
}

/** Inert Markdown as a block of its own. A fence that the text leaves open makes it a quote instead. */
export function block(markdown: string): string {
  if (findMarkdownProblem(markdown)) return quoted(markdown);
  const last = parseMarkdown(`${markdown.trim()}\n\nend`).children.at(-1);
  return last?.type === "code" ? quoted(markdown) : inert(markdown.trim());
}

export function code(text: string): string {
  const plain = clip(text, 200).replace(/\s+/g, " ").replace(/`/g, "'").replace(/<!--/g, `<${JOINER}!--`);
  return `\`${plain.replaceAll("|", "¦") || " "}\``;
}

/** A whole line as inline code, with its indentation and backticks. */
export function codeLine(line: string): string {
  const ticks = "`".repeat(countBackticks(line) + 1);
  return `${ticks} ${line.trimEnd().replace(/<!--(?=\s*towpath)/g, `<${JOINER}!--`)} ${ticks}`;
}

/** The longest run of them. */
function countBackticks(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
}

export function fenced(text: string, language = "text"): string {
  const fence = "`".repeat(Math.max(3, countBackticks(text) + 1));
  const plain = text.replace(/<!--(?=\s*towpath)/g, `<${JOINER}!--`).replace(/^\/(?=[a-z-]+(\s|$))/gim, `${JOINER}/`);
  return `${fence}${language}\n${plain.trimEnd()}\n${fence}`;
}

export function folded(summary: string, body: string): string {
  return `<details><summary>${summary}</summary>\n\n${body}\n\n</details>`;
}

/** Cuts at the end of a line where there is one, and never inside a character. */
export function clip(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const cut = text.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, "");
  const lineEnd = cut.lastIndexOf("\n");
  return `${lineEnd > limit / 2 ? cut.slice(0, lineEnd + 1) : cut}…`;
}

export function paragraphs(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

/** The first names as code, and how many were left out. */
export function codeList(names: readonly string[], max: number): string {
  const more = names.length > max ? ` and ${names.length - max} more` : "";
  return `${names.slice(0, max).map(code).join(", ")}${more}`;
}
