import type { Problem } from "../../../problem.js";

/** What opens and what closes each kind of HTML that the parser follows to the end of its paragraph. */
const HIDDEN_HTML = [/(<!--)|-->/g, /(<\?)|\?>/g, /(<!\[CDATA\[)|\]\]>/g, /(<![a-z])|>/gi];

/** The Markdown parser takes quadratic time in each of these. */
const LIMITS: { what: string; most: number; count(text: string): number }[] = [
  { what: "lines", most: 10_000, count: (text) => text.split("\n").length },
  { what: "closing square brackets", most: 5000, count: (text) => text.split("]").length - 1 },
  {
    what: 'lines of only "=" or "-"',
    most: 500,
    count: (text) => text.match(/^[ \t>]*(?:=+|-+)[ \t]*$/gm)?.length ?? 0,
  },
  { what: "list and quote marks", most: 4000, count: countContainerMarks },
  { what: 'unclosed "<!" or "<?"', most: 100, count: countUnclosedHtml },
];

function countContainerMarks(text: string): number {
  const starts = text.match(/^[ \t>*+\d.)-]+/gm) ?? [];
  return starts.join("\n").match(/>|[-*+.)][ \t]/g)?.length ?? 0;
}

function countUnclosedHtml(text: string): number {
  return HIDDEN_HTML.flatMap((marks) => {
    const opens = [...text.matchAll(marks)].map(([, opening]) => opening !== undefined);
    return opens.filter((isOpening, index) => isOpening && opens[index + 1] !== false);
  }).length;
}

/** The refusal for Markdown that would take seconds to parse. `subject` begins its sentence. */
export function findMarkdownProblem(markdown: string, subject = "This"): Problem | undefined {
  // Invisible characters are dropped before parsing, so they must not hide a mark here.
  const text = markdown.replace(/\r\n?/g, "\n").replace(/(?![\n\t])[\p{DI}\p{Cc}\ufff9-\ufffb]/gu, "");
  const limit = LIMITS.find(({ most, count }) => count(text) > most);
  if (!limit) return undefined;
  return {
    code: "text.too-complex",
    message: `${subject} is over the limit of ${limit.most.toLocaleString("en")} ${limit.what}, so it was not read.`,
    next: "Shorten it, or put the long part in a file in the repository and name that file.",
  };
}
