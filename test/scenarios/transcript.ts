import type { Hub } from "../local-github/core/hub.js";
import type { Repository } from "../local-github/model/repository.js";
import type { CheckRun, Comment, GitHubEvent, Issue, Pull, Reaction } from "../local-github/model/types.js";
import { passesByRelay } from "../playground/story.js";

/** One thing that people see, such as a comment. It is written down whenever its text has changed. */
interface View {
  key: string;
  text: string;
  /** What is put before the text, the first time and later. */
  headings?: [string, string];
}

/**
 * A repository's story as Markdown: what people did, then what they saw once no job was left running.
 * What a job shows only for a moment depends on timing, and is left out.
 */
export class Transcript {
  readonly #parts: string[] = [];
  readonly #written = new Map<string, string>();

  constructor(
    private readonly hub: Hub,
    private readonly repo: Repository,
  ) {
    hub.on("event", (event) => {
      const action = event.actor.kind === "user" && event.repo === repo && describeAction(event);
      if (action && this.#parts.at(-1) !== `## ${action}`) this.#parts.push(`## ${action}`);
    });
  }

  /** Writes down all that has changed since the last look. */
  look() {
    const views = listViews(this.repo);
    for (const { key, text: shown, headings } of views) {
      const text = withoutDurations(shown);
      if ((this.#written.get(key) ?? "") === text) continue;
      const heading = headings?.[this.#written.has(key) ? 1 : 0];
      this.#parts.push(heading ? `${heading}\n\n${text}` : text || `${key}: none`);
      this.#written.set(key, text);
    }
  }

  toString() {
    return normalise(`${this.#parts.join("\n\n")}\n`.replaceAll(this.hub.url, "https://github.test"));
  }
}

function describeAction({ name, action, actor, number, payload }: GitHubEvent) {
  const who = actor.user.login;
  const saying = (text?: string) => (text ? `\n\n${quote(text)}` : "");
  switch (action ? `${name}.${action}` : name) {
    case "issues.opened":
      return `${who} opens issue #${number}: ${payload.issue.title}${saying(payload.issue.body)}`;
    case "issues.labeled":
    case "pull_request.labeled":
      return `${who} labels #${number} \`${payload.label.name}\``;
    case "issue_comment.created":
      return `${who} comments on #${number}${saying(payload.comment.body)}`;
    case "issue_comment.edited":
      return `${who} edits a comment on #${number}${saying(payload.comment.body)}`;
    case "issue_comment.deleted":
      return `${who} deletes comments on #${number}`;
    case "pull_request_review.submitted":
      return `${who} reviews #${number}: ${payload.review.state}${saying(payload.review.body)}`;
    case "pull_request_review_comment.created":
      // Other comments on the diff are part of their review.
      if (!payload.comment.body.startsWith("/")) return undefined;
      return `${who} comments on #${number} at ${payload.comment.path}:${payload.comment.line}${saying(payload.comment.body)}`;
    case "check_run.requested_action":
      return `${who} presses "${payload.requested_action.identifier.split(":")[0]}" on ${payload.check_run.name}`;
    case "push":
      return `${who} ${payload.deleted ? "deletes" : `pushes ${payload.after.slice(0, 7)} to`} ${payload.ref}`;
    case "schedule":
      return "The schedule fires";
    case "workflow_dispatch":
      return `${who} starts a job with ${JSON.stringify(payload.inputs)}`;
  }
  if (!/^(issues|pull_request|pull_request_review)$/.test(name) || action === "synchronize") return undefined;
  return `${who}: ${name.replaceAll("_", " ").replace("issues", "issue")} #${number} ${action} ${payload.label?.name ?? ""}`.trim();
}

function listViews(repo: Repository): View[] {
  const comments = [...repo.comments.values()];
  const ours = comments.filter(({ app }) => app);
  const isStatus = ({ body }: Comment) => body.startsWith("<!-- towpath:status-");
  const reacted = (key: string, to: string, reactions: Reaction[]) => ({
    key,
    text: reactions.length > 0 ? `Reactions to ${to}: ${reactions.map(({ content }) => content).join(", ")}` : "",
  });
  return [
    ...repo.issues.map(({ number, reactions }) => reacted(`Reactions to #${number}`, `#${number}`, reactions)),
    ...comments.map((comment) => reacted(`Reactions to ${comment.id}`, nameOf(comment), comment.reactions)),
    ...repo.pulls.flatMap(viewPull),
    ...repo.pulls.flatMap(viewThreadReplies),
    ...ours.filter((comment) => !isStatus(comment)).map((comment) => viewComment(comment, "a comment")),
    ...ours.filter(isStatus).map((comment) => viewComment(comment, "the status comment")),
    ...ours.map((comment) => ({
      key: `Hiding of ${comment.id}`,
      text: comment.minimizedReason ? `Hidden as ${comment.minimizedReason}: ${nameOf(comment)}` : "",
    })),
    ...repo.issues.map(viewLabels),
    ...repo.pulls.flatMap((pull) => viewChecks(repo, pull)),
  ];
}

const nameOf = ({ user, body }: Comment) => `${user.login}'s "${visible(body).split("\n", 1)[0]?.slice(0, 60)}"`;
const visible = (text: string) => text.replace(/<!--[ /]+towpath.*?-->/g, "").trim();
const quote = (text: string) =>
  visible(text)
    .replace(/(\r?\n){3,}/g, "\n\n")
    .replace(/\r/g, "")
    .replace(/^/gm, "> ")
    .replace(/^> $/gm, ">");

function viewComment({ id, user, issue, body }: Comment, what: string): View {
  const heading = (verb: string) => `**${user.login} ${verb} ${what} on #${issue.number}**`;
  return { key: String(id), text: quote(body), headings: [heading("posts"), heading("edits")] };
}

function viewPull({ number, title, body, state, pull }: Pull): View[] {
  const asked = [...pull.reviewers.map(({ login }) => login), ...pull.teams.map(({ slug }) => slug)];
  const facts = [
    pull.merged ? "merged" : state,
    pull.draft && "draft",
    pull.autoMerge && `auto-merge by ${pull.autoMerge.method}`,
    asked.length > 0 && `review asked of ${asked.join(" and ")}`,
    ...pull.reviews.map((review) => `${review.user.login}'s review ${review.state.toLowerCase()}`),
  ];
  const heading = `**Pull request #${number}, from ${pull.head} into ${pull.base}**`;
  return [
    { key: `Text of #${number}`, text: quote(`# ${title}\n\n${body ?? ""}`), headings: [heading, heading] },
    { key: `State of #${number}`, text: `State of #${number}: ${facts.filter(Boolean).join(", ")}` },
  ];
}

function viewThreadReplies({ number, pull }: Pull): View[] {
  const ours = pull.reviews.filter(({ user, state }) => user.type === "Bot" && state !== "PENDING");
  return ours.flatMap(({ user, comments }) =>
    comments.map(({ id, path, line, body, inReplyTo }): View => {
      const heading = `**${user.login} replies on #${number} at ${path}:${line} to "${inReplyTo?.body.split("\n", 1)[0]}"**`;
      return { key: `Reply ${id}`, text: quote(body), headings: [heading, heading] };
    }),
  );
}

function viewLabels({ number, labels }: Issue): View {
  const key = `Labels of #${number}`;
  const names = labels.map(({ name }) => name).sort();
  return { key, text: names.length > 0 ? `${key}: ${names.join(", ")}` : "" };
}

/** The newest check of each name on the pull request's head, apart from those of Actions' own jobs. */
function viewChecks(repo: Repository, { number, pull: { headSha } }: Pull): View[] {
  const statuses = (repo.statuses.get(headSha) ?? []).toReversed();
  const runs = [...repo.checkRuns.values()].filter(({ sha, app }) => sha === headSha && app !== repo.hub.actionsApp);
  const lines = new Map([
    ...(passesByRelay(repo, headSha) ? [["towpath", "skipped, which passes"] as const] : []),
    ...statuses.map(({ context, state, description }) => [context, `${state}. ${description}`] as const),
    ...runs.map((run) => [run.name, `${run.conclusion ?? run.status}. ${run.output.title}`] as const),
  ]);
  const list = [...lines].map(([name, line]) => `- \`${name}\`: ${line}`).sort();
  const key = `Checks of #${number}`;
  const newest = new Map(runs.map((run) => [run.name, run]));
  return [
    { key, text: list.length > 0 ? `${key} at ${headSha.slice(0, 7)}:\n\n${list.join("\n")}` : "" },
    ...[...newest.keys()].sort().map((name) => viewCheckPage(number, newest.get(name) as CheckRun)),
  ];
}

function viewCheckPage(number: number, { name, output, actions, annotations }: CheckRun): View {
  const heading = `**The page of \`${name}\` on #${number}**`;
  const parts = [
    output.summary,
    output.text,
    ...annotations.map((note: any) => `Annotation on ${note.path}:${note.start_line}: ${note.message}`),
    actions.map(({ label, description }) => `[${label}: ${description}]`).join(" "),
  ];
  return { key: heading, text: quote(parts.filter(Boolean).join("\n\n")), headings: [heading, heading] };
}

/** Only a slow step shows its duration, and a text that differs in nothing else does not count as edited. */
const withoutDurations = (text: string) => text.replace(/\b\d+ (?:s|min)\b/g, "DURATION").replaceAll(" · DURATION", "");

/** Replaces what differs from one run of a test to the next. Commits are numbered in order of appearance. */
function normalise(text: string) {
  const commits: string[] = [];
  const numberCommit = (id: string) => {
    if (!commits.includes(id.slice(0, 7))) commits.push(id.slice(0, 7));
    return `commit${commits.indexOf(id.slice(0, 7)) + 1}`;
  };
  // What Node.js prints for a failing test depends on its version.
  return text
    .replace(/(It printed:\n)[\s\S]*?\n(?=> (?:~~~|```))/g, "$1> OUTPUT\n")
    .replace(
      /(It printed: `\n)(?:> >.*\n)*(?:>\n> <details><summary>The rest[\s\S]*?<\/details>\n)?/g,
      "$1> > OUTPUT\n",
    )
    .replace(/AssertionError.*(?:\n>(?! ```| \[\w).*)*/g, "AssertionError")
    .replace(/(actions\/runs\/|\/job\/|issuecomment-|discussion_r|pullrequestreview-)\d+/g, "$1ID")
    .replace(/(?<=set-aside-step-)[0-9a-f]{12}/g, "ID")
    .replace(/\b(?:[0-9a-f]{40}|[0-9a-f]{7})\b/g, numberCommit)
    .replace(/\b[0-9a-f]{8}\b/g, "RUN")
    .replace(/\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::[\d.]+)?(?:Z| UTC)?)?/g, "DATE")
    .replace(/[ \t]+$/gm, "");
}
