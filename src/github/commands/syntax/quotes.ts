import { withoutEmailTail } from "./email-tail.js";

/** GitHub's "Quote reply" puts the quote first. Without a blank line below it, the next line is part of the quote. */
export function splitLeadingQuote(body: string): { quote: string; rest: string } {
  if (!body.startsWith(">")) return { quote: "", rest: body };
  const lines = body.split("\n");
  const first = lines.findIndex((line) => !line.startsWith(">") && line.trim() !== "");
  if (first === -1 || lines[first - 1]?.trim() !== "") return { quote: "", rest: body };
  return { quote: lines.slice(0, first).join("\n"), rest: lines.slice(first).join("\n") };
}

/** What a comment replies to: a quote above its command, the tail of a mail, and with `typed` any other quote. */
export function readQuotedText(body: string, typed: boolean): string {
  const { quote, rest } = splitLeadingQuote(body.replace(/\r\n?/g, "\n"));
  const own = withoutEmailTail(rest);
  const below = typed ? own.split("\n").filter((line) => line.startsWith(">")) : [];
  return [quote, ...below, rest.slice(own.length)].join("\n").trim();
}

/**
 * Which of several comments a quote is from: the one that shares most lines with it, and of those the last. Mail programs
 * drop Markdown and wrap long lines, so lines are compared by their letters and digits, and a comment's commit counts too.
 */
export function findQuoted<Comment extends { body: string; commit?: string }>(
  quote: string,
  comments: readonly Comment[],
): Comment | undefined {
  const quoted = readPlainLines(quote);
  let best: Comment | undefined;
  let most = 1;
  // A deleted comment has no lines left to compare, and its successor has many of the same.
  const named = comments.filter(({ commit }) => commit && quote.includes(commit.slice(0, 7)));
  for (const comment of named.length > 0 ? named : comments) {
    const lines = [...readPlainLines(comment.body)].filter((line) => quoted.has(line)).length;
    const shared = lines + (named.length > 0 ? 1 : 0);
    if (shared >= most) [best, most] = [comment, shared];
  }
  return best;
}

function readPlainLines(text: string): Set<string> {
  const lines = text.split("\n").map((line) => line.replace(/https?:\S+|[^\p{L}\p{N}]/gu, ""));
  return new Set(lines.filter(Boolean));
}
