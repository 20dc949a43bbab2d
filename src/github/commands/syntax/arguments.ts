import type { Problem } from "../../../problem.js";

export interface Arguments {
  words: string[];
  inputs: Record<string, string>;
}

/** Phones and mail programs turn straight quotes into curly ones. */
const TOKEN = /\s*(?:([\w-]+)\s*=\s*(?![\w-]+=))?(?:"([^"]*)"|'([^']*)'|[“„]([^”“]*)[”“]|‘([^’]*)’|`([^`]*)`|(\S*))/gy;

/** Splits a command's line into plain words and `key=value` pairs. A value with spaces is quoted. */
export function parseArguments(line: string): Arguments | { problem: Problem } {
  const words: string[] = [];
  const inputs = new Map<string, string>();
  // A full stop ends the sentence, unless it is the whole value or part of `..`.
  for (const [, key, ...forms] of line
    .trim()
    .replace(/(?<=[^.=/\s])\.$/, "")
    .matchAll(TOKEN)) {
    const bare = forms.at(-1);
    const value = forms.find((form) => form !== undefined) ?? "";
    const emptyValue = key === undefined ? /^([\w-]+)=$/.exec(bare ?? "")?.[1] : undefined;
    if (bare && /^["'“„‘`]/.test(bare)) return unclear(`A quote is opened and never closed in: ${line}`);
    if (key ?? emptyValue) inputs.set((key ?? emptyValue) as string, key === undefined ? "" : value);
    else if (value !== "" && inputs.size > 0) return unclear(`"${value}" is not a \`key=value\` pair.`);
    else if (value !== "") words.push(value);
  }
  return { words, inputs: Object.fromEntries(inputs) };
}

export function unclear(message: string): { problem: Problem } {
  const next = 'Write each input as `key=value`, and quote a value that has spaces: `key="two words"`.';
  return { problem: { code: "command.bad-arguments", message, next } };
}

/** A commit at the start of a decision's text, and the text after it. */
export function leadingCommit(text: string): { commit?: string; rest: string } {
  const match = /^`?([0-9a-f]{7,40})`?[.:,]?(?:\s+|$)/i.exec(text);
  return match ? { commit: match[1]?.toLowerCase(), rest: text.slice(match[0].length) } : { rest: text };
}
