import MarkdownIt from "markdown-it";

export interface Line {
  number: number;
  raw: string;
  indent: number;
  /** Without indentation or heading marks. */
  text: string;
  /** The start of the text, for patterns: no emphasis, and full-width signs in their usual form. Empty in code. */
  plain: string;
  /** A heading's level, or 0. */
  level: number;
  code: boolean;
}

export interface Outline {
  /** Every line that is not an HTML comment. */
  lines: Line[];
  /** What each fenced block holds. */
  fences: string[];
}

/** Patterns see no more of a line than this, which bounds their cost. */
const PATTERN_LENGTH = 2000;

const markdown = new MarkdownIt({ html: true }).disable(["table", "reference", "code"]);
markdown.core.ruler.enableOnly(["normalize", "block"]);

/**
 * Markdown decides what is code, comment or heading. Lists are left as lines, because specs nest and number them in
 * ways that people understand and Markdown does not.
 */
export function outline(source: string): Outline {
  const text = source.replace(/^\ufeff/, "");
  const lines = text.split(/\r\n|\r|\n/).map(toLine);
  const fences: string[] = [];
  const hidden = new Set<Line>();
  const from = firstToParse(lines);
  const rest = lines.slice(from).map((line) => line.raw);
  for (const { type, map, content, markup } of markdown.parse(rest.join("\n"), {})) {
    if (!map) continue;
    const [start, end] = [from + map[0], from + map[1]];
    if (type === "fence") {
      fences.push(content);
      for (const line of lines.slice(start, end)) Object.assign(line, { code: true, plain: "", level: 0 });
    } else if (type === "html_block" && content.trimStart().startsWith("<!--")) {
      for (const line of lines.slice(start, end)) hidden.add(line);
    } else if (type === "heading_open" && end - start === 2) {
      const line = lines[start];
      // A rule typed straight under a numbered statement is not meant as an underline.
      if (line && !/^\d+\.\d/.test(line.plain)) line.level = markup === "=" ? 1 : 2;
    }
  }
  return { lines: lines.filter((line) => !hidden.has(line)), fences };
}

/** Parsing is the slowest part of reading. It can start at the last heading or outermost item before any mark. */
function firstToParse(lines: readonly Line[]): number {
  const mark = lines.findIndex(({ text }) => /```|~~~|<!--|^(?:-+|=+)$/.test(text));
  if (mark < 0) return lines.length;
  const starts = (line: Line): boolean => line.indent === 0 && (line.level > 0 || line.text.startsWith("- "));
  return Math.max(0, lines.slice(0, mark).findLastIndex(starts));
}

function toLine(raw: string, index: number): Line {
  const trimmed = raw.trim();
  const level = /^#{1,6}(?![#[!])(?=\s|\p{L})/u.exec(trimmed)?.[0].length ?? 0;
  const text = trimmed.slice(level).trimStart();
  const indent = raw.slice(0, raw.length - raw.trimStart().length).replaceAll("\t", "    ").length;
  return { number: index + 1, raw, indent, text, plain: plainOf(text), level, code: false };
}

function plainOf(text: string): string {
  return text
    .slice(0, PATTERN_LENGTH)
    .normalize("NFKC")
    .replace(/^\*(?=\s)/, "-")
    .replace(/[*_`\\\u200b]/g, "")
    .replace(/\s{2,}|\t/g, " ")
    .trim();
}

export function textOf(lines: readonly Line[]): string {
  return lines
    .map((line) => line.raw.trimEnd())
    .join("\n")
    .replace(/^\n+/, "")
    .trimEnd();
}

/** A line that names what follows: a heading, bold text at the margin, or a few words and a colon. */
export function isLabel({ level, indent, text, plain }: Line): boolean {
  if (level > 0) return true;
  if (indent > 1 || /^(?:[-+] |\d)/.test(plain)) return false;
  return plain !== "" && (/^(?:\*\*|__)/.test(text) || /^[^:]{1,40}:$/.test(plain));
}
