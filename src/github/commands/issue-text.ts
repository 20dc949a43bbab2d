import type { Problem } from "../../problem.js";
import type { Api } from "../client/api.js";
import { accessOf } from "../client/people.js";
import type { Timeline } from "../thread/timeline.js";
import { findMarkdownProblem } from "./syntax/markdown-limits.js";
import { visibleText } from "./syntax/visible-text.js";

export interface IssueFacts {
  number: number;
  title: string;
  body?: string | null;
  user: { login: string; type?: string } | null;
  updated_at: string;
}

interface Edit {
  editedAt: string;
  /** Despite its name, the whole text of that revision. */
  diff: string | null;
  editor: { login: string } | null;
}

const EDITS = `query ($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) {
    issueOrPullRequest(number: $number) {
      ... on Issue { userContentEdits(first: 100) { nodes { editedAt diff editor { login } } } }
      ... on PullRequest { userContentEdits(first: 100) { nodes { editedAt diff editor { login } } } }
    }
  }
}`;

/**
 * The title and body that the person who asked for the run had before them. Only its author can edit an issue without
 * write access, and such an edit since then is left out.
 */
export async function issueText(
  api: Api,
  timeline: Timeline,
  issue: IssueFacts,
  asOf: string,
): Promise<{ title: string; body: string } | { problem: Problem }> {
  const author = issue.user?.login ?? "ghost";
  let { title, body } = issue;
  const isByWriter = issue.user?.type !== "Bot" && (await accessOf(api, author)) !== "none";
  if (!isByWriter) {
    // Times have whole seconds, so an edit in the same second counts as later.
    const isLate = (at = ""): boolean => Date.parse(at) >= Date.parse(asOf);
    const renames = timeline.items.filter(({ event, created_at }) => event === "renamed" && isLate(created_at));
    if (renames.some(({ actor }) => actor?.login === author)) title = renames[0]?.rename?.from ?? title;
    type Data = { repository: { issueOrPullRequest: { userContentEdits: { nodes: Edit[] } } } };
    const data = await api.graphql<Data>(EDITS, { ...api.repo, number: issue.number });
    const edits = data.repository.issueOrPullRequest.userContentEdits.nodes;
    // The oldest entry is the text as it was first posted, unless there are more than were asked for.
    const original = edits.length < 100 ? edits.at(-1) : undefined;
    const late = edits.filter((edit) => edit !== original && isLate(edit.editedAt));
    // GraphQL leaves the suffix off a bot's login.
    if (late.some(({ editor }) => !editor || [editor.login, `${editor.login}[bot]`].includes(author))) {
      const shown = edits.find((edit) => !late.includes(edit))?.diff;
      if (typeof shown !== "string") return { problem: EDITED };
      body = shown;
    }
  }
  const problem = findMarkdownProblem(body ?? "", "The description");
  if (problem) return { problem };
  return { title: visibleText(title), body: visibleText(body ?? "", { altText: isByWriter }) };
}

const EDITED: Problem = {
  code: "issue.edited",
  message:
    "Someone without write access edited the description after the run was asked for, and the earlier text is gone.",
  next: "Read the description as it is now.",
};
