import type { Octokit } from "@octokit/rest";
import type { HttpError } from "./rate-limit.js";

type Answer = Awaited<ReturnType<Octokit["request"]>>;

/**
 * What several parts ask for in deciding on one reading of a thread: a person's access, the configuration, and CI.
 * A list belongs here only if its first page changes whenever an item is added, since an ETag covers one page.
 */
export const SHARED_ADDRESSES: readonly RegExp[] = [
  /\/collaborators\/[^/]+\/permission$/,
  /\/contents\/[^/]+$/,
  // The App's own check runs are read again to see whether a write has landed.
  /\/commits\/\w+\/(check-runs|statuses)\?(?!.*app_id=)/,
  /\/actions\/runs\?head_sha=/,
];

/** Sends each of these reads once until `expire`, and after that with its ETag, which costs no quota if nothing changed. */
export class SharedReads {
  private readonly current = new Map<string, Promise<Answer>>();
  private readonly last = new Map<string, Answer>();

  constructor(octokit: Octokit, addresses: readonly RegExp[]) {
    octokit.hook.wrap("request", async (send, options) => {
      if (options.method !== "GET") return send(options);
      const { url, headers } = octokit.request.endpoint.parse(options);
      if (!addresses.some((pattern) => pattern.test(url))) return send(options);
      const answer = await this.read(`${headers.accept} ${url}`, async (etag) => {
        if (etag) options.headers["if-none-match"] = etag;
        return send(options);
      });
      // Octokit's paging changes the answer that it is given.
      return { ...answer, data: structuredClone(answer.data) };
    });
  }

  expire(): void {
    this.current.clear();
  }

  private read(key: string, send: (etag?: string) => Promise<Answer>): Promise<Answer> {
    const answer = this.current.get(key) ?? this.revalidate(key, send);
    this.current.set(key, answer);
    return answer;
  }

  private async revalidate(key: string, send: (etag?: string) => Promise<Answer>): Promise<Answer> {
    const known = this.last.get(key);
    try {
      const answer = await send(known?.headers.etag);
      this.last.set(key, answer);
      return answer;
    } catch (error) {
      const { status } = error as HttpError;
      if (known && status === 304) return known;
      // A missing file is an answer too.
      if (status !== 404) this.current.delete(key);
      throw error;
    }
  }
}
