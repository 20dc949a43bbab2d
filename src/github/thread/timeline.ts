import { ProblemError } from "../../problem.js";
import { type Api, ifMissing, statusOfError } from "../client/api.js";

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
  label?: { name: string };
  rename?: { from: string; to: string };
  state?: string;
  commit_id?: string | null;
  dismissed_review?: { review_id: number; dismissal_commit_id?: string | null };
}

interface Page {
  items: TimelineItem[];
  etag?: string;
}

const PAGE_SIZE = 100;

/** Tells one item from its neighbours. A cross-reference has no id of any kind. */
function identityOf(item: TimelineItem = {}): string {
  return item.node_id ?? JSON.stringify(item);
}

/** All that happened on an issue or pull request, in GitHub's order. Reading it again costs one conditional request. */
export class Timeline {
  private pages: Page[] = [];
  /** Comments as Towpath wrote them, which a list may be slow to show. */
  private readonly written = new Map<number, TimelineItem>();

  private readonly labels = new Map<string, boolean>();

  constructor(
    private readonly api: Api,
    readonly number: number,
  ) {}

  get isRead(): boolean {
    return this.pages.length > 0;
  }

  get items(): TimelineItem[] {
    const listed = this.pages.flatMap(({ items }) => items);
    const isWritten = ({ event, id = 0 }: TimelineItem): boolean => event === "commented" && this.written.has(id);
    return [...listed.filter((item) => !isWritten(item)), ...this.written.values()];
  }

  async refresh(): Promise<void> {
    const last = Math.max(this.pages.length - 1, 0);
    const known = this.pages[last];
    const pages = [...this.pages.slice(0, last), await this.page(last, known)];
    // A deletion further up moves later items onto pages that were read already.
    const shifted = last > 0 && identityOf(known?.items[0]) !== identityOf(pages[last]?.items[0]);
    if (shifted || (last > 0 && pages[last]?.items.length === 0)) pages.length = 0;
    for (let more = (pages.at(-1)?.items.length ?? PAGE_SIZE) === PAGE_SIZE; more; ) {
      const page = await this.page(pages.length);
      if (page.items.length > 0 || pages.length === 0) pages.push(page);
      more = page.items.length === PAGE_SIZE;
    }
    this.pages = pages;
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

  private async page(index: number, known?: Page): Promise<Page> {
    try {
      const { data, headers } = await this.api.octokit.issues.listEventsForTimeline({
        ...this.api.repo,
        issue_number: this.number,
        per_page: PAGE_SIZE,
        page: index + 1,
        headers: known?.etag ? { "if-none-match": known.etag } : {},
      });
      return { items: data as TimelineItem[], etag: headers.etag };
    } catch (error) {
      if (known && statusOfError(error) === 304) return known;
      ifMissing(error);
      throw new ProblemError({
        code: "issue.not-found",
        message: `There is no issue or pull request #${this.number}.`,
        next: "Check the number. A deleted issue's run cannot go on.",
      });
    }
  }
}
