import type { Api } from "../client/api.js";
import type { ReviewInput } from "./input.js";

export interface InlineComment {
  path: string;
  /** The comment under its file and line. */
  text: string;
}

export async function listInlineComments(api: Api, review: ReviewInput): Promise<InlineComment[]> {
  const comments = await api.octokit.paginate(api.octokit.pulls.listCommentsForReview, {
    ...api.repo,
    pull_number: review.on,
    review_id: review.id,
    per_page: 100,
  });
  return comments.map(({ path, line, original_line, diff_hunk, body }) => {
    const at = original_line ?? line ?? lastLineOf(diff_hunk);
    return { path, text: `On \`${path}${at ? `:${at}` : ""}\`:\n${body}` };
  });
}

export function joinReviewText(body: string, comments: readonly InlineComment[]): string {
  return [body, ...comments.map(({ text }) => text)].filter(Boolean).join("\n\n");
}

/** This endpoint may leave the line out. A comment's hunk ends at the line that it is about. */
function lastLineOf(hunk: string): number | undefined {
  const [header = "", ...lines] = hunk.split("\n");
  const first = /\+(\d+)/.exec(header)?.[1];
  return first === undefined ? undefined : Number(first) + lines.filter((line) => !/^[-\\]/.test(line)).length - 1;
}
