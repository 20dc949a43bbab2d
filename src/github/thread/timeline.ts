import { type Api, hasNextPage, ifMissing, statusOfError } from "../client/api.js";
import { InlineComments, type InlineItem } from "./inline-comments.js";

interface Account {
  login: string;
  type?: string;
}

/** The fields that Towpath reads, of any kind of timeline event. */
export interface TimelineItem {
  event?: string;
  id?: number;
  node_id?: string;
  actor?: Account | null;
  user?: Account | null;
  created_at?: string;
  updated_at?: string;
  submitted_at?: string;
  body?: string | null;
  html_url?: string;
  label?: { name: string };
  rename?: { from: string; to: string };
  state?: string;
  commit_id?: string | null;
  dismissed_review?: { review_id: number; state?: string; dismissal_commit_id?: string | null };
}

interface Page {
  items: TimelineItem[];
  etag?: string;
  hasNext: boolean;
}

const PAGE_SIZE = 100;
const MAX_REREADS = 3;

/** Tells one item from its neighbours. A cross-reference has no id of any kind. */
function identityOf(item: TimelineItem): string {
  return item.node_id ?? JSON.stringify(item);
}

/** Whether each page after the first begins with the same item. A deletion further up moves items between pages. */
function isAligned(before: readonly Page[], after: readonly Page[]): boolean {
  const firstItems = (pages: readonly Page[]): string =>
    pages
      .slice(1)
      .flatMap(({ items }) => items.slice(0, 1).map(identityOf))
      .join();
  return firstItems(before) === firstItems(after);
}

/** All that happened on an issue or pull request, in GitHub's order. Reading it again takes conditional requests only. */
export class Timeline {
  private pages: Page[] = [];
  private isMissing = false;
  /** Comments as Towpath wrote them, which a list may be slow to show. */
  private readonly written = new Map<number, TimelineItem>();

  private readonly labels = new Map<string, boolean>();
  private inline?: InlineComments;

  constructor(
    private readonly api: Api,
    readonly number: number,
  ) {}

  get isRead(): boolean {
    return this.pages.length > 0;
  }

  /** The issue was deleted, moved to another repository or made a discussion, or there never was one. */
  get isGone(): boolean {
    return this.isMissing || this.items.some(({ event }) => event === "converted_to_discussion");
  }

  get items(): TimelineItem[] {
    const listed = this.pages.flatMap(({ items }) => items);
    const isWritten = ({ event, id = 0 }: TimelineItem): boolean => event === "commented" && this.written.has(id);
    return [...listed.filter((item) => !isWritten(item)), ...this.written.values()];
  }

  /** The comments in a pull request's review threads, oldest first. */
  get inlineComments(): InlineItem[] {
    return this.inline?.items ?? [];
  }

  async refresh(): Promise<void> {
    if (this.isMissing) return;
    await this.refreshPages();
    // Every thread begins with a review, so without one no request is needed.
    if (this.items.some(({ event }) => event === "reviewed" || event === "line-commented"))
      this.inline ??= new InlineComments(this.api, this.number);
    await this.inline?.refresh();
  }

  private async refreshPages(): Promise<void> {
    try {
      let before = this.pages;
      const last = before.findLastIndex(({ items }) => items.length > 0);
      let pages = await this.readFrom(Math.max(last, 0), before);
      for (let count = 0; count < MAX_REREADS && !isAligned(before, pages); count++) {
        before = pages;
        pages = await this.readFrom(0, before);
      }
      this.pages = pages;
    } catch (error) {
      ifMissing(error);
      if (await this.exists()) throw error;
      this.isMissing = true;
      this.pages = [{ items: [], hasNext: false }];
    }
  }

  /** For a pull request that this job has just opened, and that so has no comments. */
  markNew(): void {
    this.pages = [{ items: [], hasNext: false }];
  }

  hasLabel(name: string): boolean {
    const key = name.toLowerCase();
    const last = this.items.findLast(({ label }) => label?.name.toLowerCase() === key);
    return this.labels.get(key) ?? last?.event === "labeled";
  }

  labelled(name: string, has: boolean): void {
    this.labels.set(name.toLowerCase(), has);
  }

  wrote(comment: TimelineItem & { id: number }): void {
    this.written.set(comment.id, { ...comment, event: "commented" });
  }

  private async readFrom(start: number, known: readonly Page[]): Promise<Page[]> {
    const pages = known.slice(0, start);
    for (let more = true; more; ) {
      const before = known[pages.length];
      const page = await this.readPage(pages.length, before);
      pages.push(page);
      // An ETag covers one page's items, so "not modified" does not say that no page has been added after it.
      more = page.hasNext || (page === before && page.items.length > 0);
    }
    return pages;
  }

  private async readPage(index: number, known?: Page): Promise<Page> {
    try {
      const response = await this.api.octokit.issues.listEventsForTimeline({
        ...this.api.repo,
        issue_number: this.number,
        per_page: PAGE_SIZE,
        page: index + 1,
        headers: known?.etag ? { "if-none-match": known.etag } : {},
      });
      return { items: response.data as TimelineItem[], etag: response.headers.etag, hasNext: hasNextPage(response) };
    } catch (error) {
      if (known && statusOfError(error) === 304) return known;
      throw error;
    }
  }

  /** One stray 404 must not end a run. An issue that was transferred redirects to its new repository. */
  private async exists(): Promise<boolean> {
    const { octokit, repo } = this.api;
    const issue = await octokit.issues.get({ ...repo, issue_number: this.number }).catch(ifMissing);
    return issue?.data.repository_url.toLowerCase().endsWith(`/${repo.owner}/${repo.repo}`.toLowerCase()) ?? false;
  }
}
