import { type Api, hasNextPage, statusOfError } from "../client/api.js";
import type { TimelineItem } from "./timeline.js";

/** The fields of an inline comment that Towpath reads. */
export interface InlineItem extends TimelineItem {
  id: number;
  pull_request_review_id?: number | null;
  in_reply_to_id?: number;
  path: string;
  diff_hunk?: string;
  side?: string;
  subject_type?: string;
  line?: number | null;
  start_line?: number | null;
  original_line?: number | null;
  original_start_line?: number | null;
}

const PAGE_SIZE = 100;

/** The comments in a pull request's review threads, which its timeline leaves out. Reading them again is conditional. */
export class InlineComments {
  private pages: { items: InlineItem[]; etag?: string; hasNext: boolean }[] = [];

  constructor(
    private readonly api: Api,
    private readonly pull: number,
  ) {}

  get items(): InlineItem[] {
    return this.pages.flatMap(({ items }) => items);
  }

  async refresh(): Promise<void> {
    const pages: typeof this.pages = [];
    do pages.push(await this.readPage(pages.length));
    while (pages.at(-1)?.hasNext || pages.at(-1)?.items.length === PAGE_SIZE);
    this.pages = pages;
  }

  private async readPage(index: number): Promise<InlineComments["pages"][number]> {
    const known = this.pages[index];
    try {
      const response = await this.api.octokit.pulls.listReviewComments({
        ...this.api.repo,
        pull_number: this.pull,
        per_page: PAGE_SIZE,
        page: index + 1,
        headers: known?.etag ? { "if-none-match": known.etag } : {},
      });
      return { items: response.data, etag: response.headers.etag, hasNext: hasNextPage(response) };
    } catch (error) {
      if (known && statusOfError(error) === 304) return known;
      throw error;
    }
  }
}
