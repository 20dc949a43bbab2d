/** What an agent says in tags at the end of a message, beside its result. None of it is required. */
export interface ClosingTags {
  commitSubject?: string;
  /** Why there is nothing to do. */
  nothingToDo?: string;
  /** By review thread. */
  replies: Map<number, { text: string; changed?: boolean }>;
}

/** A tag counts only at the start of a line, since one inside a sentence or a JSON string is a mention. */
const TAG = /^[ \t]*<towpath-(commit|nothing-to-do|reply)\b([^>\n]{0,200})>([\s\S]{0,20000}?)<\/towpath-\1>/gim;

/** Takes the tags out of a message. They add to those of the visit's earlier messages. */
export function takeClosingTags(message: string, tags: ClosingTags): string {
  tags.nothingToDo = undefined;
  const rest = message.replace(TAG, (whole, name: string, attributes: string, inner: string) => {
    const text = inner.trim();
    // The prompt's own examples hold nothing but dots.
    if (!/[\p{L}\p{N}]/u.test(text)) return "";
    if (name.toLowerCase() === "commit") tags.commitSubject = text;
    else if (name.toLowerCase() === "nothing-to-do") tags.nothingToDo = text;
    else {
      const thread = /\bthread\s*=\s*["']?(\d+)/i.exec(attributes)?.[1];
      if (thread === undefined) return whole;
      const changed = /\bchanged\s*=\s*["']?(yes|true|no|false)\b/i.exec(attributes)?.[1];
      tags.replies.set(Number(thread), { text, changed: changed ? /yes|true/i.test(changed) : undefined });
    }
    return "";
  });
  // Agents often put the tags in a code fence, which is now empty.
  return rest === message ? message : rest.replace(/^```\w*\n\s*\n```[ \t]*$/m, "");
}
