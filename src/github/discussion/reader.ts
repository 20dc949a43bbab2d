import type { Discussion, LinkedIssue, Message } from "../../steps/agent/discussion.js";
import { ifRefused } from "../client/api.js";
import { findMarkdownProblem } from "../commands/syntax/markdown-limits.js";
import { mayCommand } from "../commands/syntax/parse-comment.js";
import { findQuoted, readQuotedText } from "../commands/syntax/quotes.js";
import { visibleText } from "../commands/syntax/visible-text.js";
import { ATTACHMENT_FAULTS } from "../render/unheard.js";
import type { ThreadServices } from "../services.js";
import type { Unheard } from "../thread/events.js";
import { keyInMarker } from "../thread/markers.js";
import type { ThreadReader } from "../thread/reader.js";
import { Timeline } from "../thread/timeline.js";
import { findAttachmentLinks } from "./attachment-addresses.js";
import { Attachments, type VouchedText } from "./attachments.js";
import { type ClosedPosts, readClosedPosts } from "./closed-posts.js";
import { findIssueLinks } from "./issue-links.js";
import { type PostText, readPostText, readThreadQuestion, readVisibleText } from "./post-text.js";
import { listInlinePosts, listPosts, listWithdrawnReviews, type Post, toPost } from "./posts.js";
import { Writers } from "./writers.js";

const MAX_LINKED_ISSUES = 5;

/** What the discussion is about. */
export interface Subject {
  /** The text that a writer has vouched for, and the issue or pull request that it is from. */
  request: string;
  on: number;
  /** An earlier pull request for the same request. Its comments and reviews count, but not those on its lines. */
  formerPull?: number;
  /** The words that commands take as arguments here. */
  names?: readonly string[];
  /** Whether a comment or review, by its key, is a command that has yet to take effect. */
  isWaiting?(key: string): boolean;
}

interface Linked {
  title: string;
  state: string;
  description: Post;
  comments: Post[];
}

/**
 * Reads what people have written on a thread, from the timelines that the job has already. Nothing of it is stored, so
 * an edit or a deletion holds for the next agent. A thread without comments costs no request.
 */
export class DiscussionReader {
  private readonly writers: Writers;
  private readonly attachments?: Attachments;
  private readonly linked = new Map<number, Linked | undefined>();
  private readonly texts = new Map<string, string>();
  private former?: Timeline;
  private closed?: ClosedPosts & { asked: string };

  /** Attachments are kept in a new folder under `scratch`. Without it, none is fetched. */
  constructor(
    private readonly services: ThreadServices,
    private readonly reader: Pick<ThreadReader, "timelines">,
    scratch?: string,
  ) {
    this.writers = new Writers(services.api);
    this.attachments = scratch === undefined ? undefined : new Attachments(services, scratch);
  }

  async read(subject: Subject): Promise<Discussion & { unheard: Unheard[] }> {
    const { request, on, names, isWaiting } = subject;
    await this.readFormerPull(subject.formerPull);
    const posts = this.listThreadPosts().filter(({ source }) => !isWaiting?.(source));
    const { heard, unheard } = await this.sort(posts, names);
    const texts: VouchedText[] = [{ text: request, path: `issues/${on}` }, ...this.listTexts(heard).toReversed()];
    const issues = await this.readLinkedIssues(texts, unheard);
    const leftOut = unheard.length;
    const { attachments } = this;
    const fetched = (await attachments?.fetchAll([...texts, ...issues.flatMap((issue) => issue.texts)])) ?? [];
    for (const one of fetched)
      if ("fault" in one) unheard.push({ reason: one.fault, name: one.label, url: one.address });
    return {
      messages: this.listMessages(heard, names),
      issues: issues.map(({ issue }) => issue),
      attachments: fetched.map((one) => ("fault" in one ? { ...one, missing: ATTACHMENT_FAULTS[one.fault] } : one)),
      leftOut,
      unheard,
      folder: attachments?.folder,
    };
  }

  /** Nothing happens there any more, so it is read once. */
  private async readFormerPull(number: number | undefined): Promise<void> {
    if (number === this.former?.number) return;
    const isOther = number !== undefined && !this.reader.timelines.some((timeline) => timeline.number === number);
    const timeline = isOther ? new Timeline(this.services.api, number) : undefined;
    await timeline?.refresh().catch(ifRefused);
    this.former = timeline;
  }

  /** Oldest first, with each inline thread kept together at the time of its first comment. */
  private listThreadPosts(): Post[] {
    const { timelines } = this.reader;
    const all = this.former ? [this.former, ...timelines] : timelines;
    const posts = [...all.flatMap(listPosts), ...timelines.flatMap(listInlinePosts)];
    const withdrawn = new Set(all.flatMap(listWithdrawnReviews));
    // Other workflows post under the same account. Replies that go as one review have their marker in its text.
    const marked = posts.filter(({ by, body }) => by === this.services.bot && keyInMarker(body) !== undefined);
    const own = new Set(marked.map(({ source }) => source));
    for (const post of posts) post.isOwn = own.has(post.source);
    const groups = new Map<string | number, Post[]>();
    for (const post of posts.sort((a, b) => Date.parse(a.at) - Date.parse(b.at))) {
      const group = post.place?.thread ?? post.key;
      if (!withdrawn.has(post.source)) groups.set(group, [...(groups.get(group) ?? []), post]);
    }
    return [...groups.values()].flat();
  }

  /** Tells the posts that an agent may read from those that people must be told of. The rest are nobody's concern. */
  private async sort(all: readonly Post[], names?: readonly string[]): Promise<{ heard: Post[]; unheard: Unheard[] }> {
    // Other bots' comments are reports, unless they review the code.
    const posts = all.filter((post) => (!post.isBot || post.place) && this.saysSomething(post, names));
    await this.writers.lookUp(posts);
    const { hidden, resolved } = await this.readClosed(posts.filter((post) => !post.isOwn));
    const shown = posts
      .filter(({ nodeId }) => !hidden.has(nodeId))
      .map((post) => (post.place && resolved.has(post.place.thread) ? markResolved(post) : post));
    const byWriters = new Set(shown.filter((post) => this.writers.includes(post) && !findMarkdownProblem(post.body)));
    const threads = new Set([...byWriters].map(({ place }) => place?.thread));
    const quoted = new Set([...byWriters].map((post) => findQuotedPost(post, shown)));
    const isHeard = (post: Post): boolean =>
      byWriters.has(post) || (post.isOwn === true && threads.has(post.place?.thread));
    // An outsider's command has had its answer.
    const isMissed = (post: Post): boolean =>
      !isHeard(post) && !post.isOwn && !quoted.has(post) && !post.place?.isResolved && !mayCommand(post.body);
    const unheard = shown.filter(isMissed).map(
      (post): Unheard => ({
        reason: this.findReason(post),
        name: post.by,
        url: post.url,
      }),
    );
    return { heard: shown.filter(isHeard), unheard };
  }

  private findReason(post: Post): Unheard["reason"] {
    if (this.writers.isUnchecked(post)) return "unchecked";
    return this.writers.includes(post) ? "too-complex" : "outsider";
  }

  /** Only a text that may be a bare command is parsed before its author is known. */
  private saysSomething(post: Post, names?: readonly string[]): boolean {
    if (!mayCommand(post.body) || findMarkdownProblem(post.body)) return post.body.trim() !== "";
    return this.hasAttachment(post) || this.readMessage(post, names) !== undefined;
  }

  private hasAttachment({ body }: Post): boolean {
    return findAttachmentLinks(body, this.services.url).length > 0;
  }

  /** GitHub is asked again only when there are other posts. */
  private async readClosed(posts: readonly Post[]): Promise<ClosedPosts> {
    const ids = posts.map(({ nodeId }) => nodeId);
    const asked = ids.join();
    if (this.closed?.asked === asked) return this.closed;
    this.closed = { ...(await readClosedPosts(this.services.api, ids, posts.find(({ place }) => place)?.on)), asked };
    return this.closed;
  }

  private readText({ body }: Post): string {
    if (!this.texts.has(body)) this.texts.set(body, readVisibleText(body));
    return this.texts.get(body) as string;
  }

  private readMessage(post: Post, names?: readonly string[]): PostText | undefined {
    const text = this.readText(post);
    return (post.place && readThreadQuestion(text)) || readPostText(text, names);
  }

  private listTexts(posts: readonly Post[]): VouchedText[] {
    return posts.filter((post) => !post.isOwn).map((post) => ({ text: this.readText(post), path: post.path }));
  }

  private listMessages(posts: readonly Post[], names?: readonly string[]): Message[] {
    return posts.flatMap((post) => {
      const { key, source, by, at, on, place, isOwn } = post;
      const text = this.readMessage(post, names);
      return text ? { ...text, id: key, source, by: isOwn ? "Towpath" : by, at, on: `#${on}`, place, isOwn } : [];
    });
  }

  /** A link vouches for nothing, since the text behind it can change. So the same rule of authors holds there. */
  private async readLinkedIssues(
    texts: readonly VouchedText[],
    unheard: Unheard[],
  ): Promise<{ issue: LinkedIssue; texts: VouchedText[] }[]> {
    const { url } = this.services;
    const own = this.reader.timelines.map(({ number }) => number);
    const numbers = [...new Set(texts.flatMap(({ text }) => findIssueLinks(text, url)))].filter(
      (n) => !own.includes(n),
    );
    const issues = [];
    for (const [index, number] of numbers.entries()) {
      const left = { name: `#${number}`, url: `${url}/issues/${number}` };
      if (index >= MAX_LINKED_ISSUES) unheard.push({ ...left, reason: "too-many-issues" });
      const linked = index < MAX_LINKED_ISSUES ? await this.readLinked(number) : undefined;
      if (!linked) continue;
      const { title, state, description, comments } = linked;
      const isHeard = this.writers.includes(description) && !findMarkdownProblem(description.body);
      if (!isHeard) unheard.push({ ...left, reason: "outsiders-issue" });
      const posts = isHeard ? [description, ...comments] : comments;
      const issue = {
        number,
        title: isHeard ? visibleText(title) : undefined,
        state,
        messages: this.listMessages(posts),
      };
      if (isHeard || posts.length > 0) issues.push({ issue, texts: this.listTexts(posts) });
    }
    return issues;
  }

  /** Undefined for a number that is no issue of this repository, such as a colour. */
  private async readLinked(number: number): Promise<Linked | undefined> {
    if (this.linked.has(number)) return this.linked.get(number);
    const { api, url } = this.services;
    const issue = (await api.octokit.issues.get({ ...api.repo, issue_number: number }).catch(ifRefused))?.data;
    let linked: Linked | undefined;
    // An issue that was transferred answers from its new repository.
    if (issue?.html_url.toLowerCase().startsWith(`${url.toLowerCase()}/`)) {
      const description = toPost(issue, number, `issue-${number}`, `issues/${number}`);
      const timeline = new Timeline(api, number);
      if (issue.comments > 0) await timeline.refresh();
      const posts = listPosts(timeline).filter((post) => !post.isBot && !mayCommand(post.body));
      await this.writers.lookUp([...posts, description]);
      const byWriters = posts.filter((post) => this.writers.includes(post) && !findMarkdownProblem(post.body));
      const { hidden } = await readClosedPosts(
        api,
        byWriters.map(({ nodeId }) => nodeId),
      );
      const comments = byWriters.filter(({ nodeId }) => !hidden.has(nodeId));
      linked = { title: issue.title, state: issue.state, description, comments };
    }
    this.linked.set(number, linked);
    return linked;
  }
}

function markResolved(post: Post): Post {
  return { ...post, place: post.place && { ...post.place, isResolved: true } };
}

function findQuotedPost(post: Post, posts: readonly Post[]): Post | undefined {
  const quote = /^>/m.test(post.body) ? readQuotedText(post.body, true) : "";
  return quote === "" ? undefined : findQuoted(quote, posts.slice(0, posts.indexOf(post)));
}
