import assert from "node:assert/strict";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Api } from "../../src/github/client/api.js";
import { createApi } from "../../src/github/client/api.js";
import type { Clock } from "../../src/retry.js";
import { Remote } from "../../src/runtime/git/remote.js";

export interface Target {
  apiUrl: string;
  graphqlUrl: string;
  fullName: string;
  token: string;
}

const CLOCK: Clock = { now: () => new Date(), sleep: (milliseconds) => sleep(milliseconds) };

/** Long enough for a runner to come up. */
const PATIENCE_MS = 10 * 60_000;

export function apiFor(target: Target): Api {
  return createApi({ ...target, token: () => target.token, clock: CLOCK, sharedAddresses: [] });
}

/** One token's access to the scratch repository, through the same clients that Towpath uses. */
export class Bench {
  readonly api: Api;
  readonly git: Remote;

  constructor(
    private readonly target: Target,
    private readonly cloneUrl: string,
    private readonly scratch: string,
    private readonly signal?: AbortSignal,
  ) {
    this.api = apiFor(target);
    this.git = this.emptyClone();
  }

  emptyClone(): Remote {
    const scratch = mkdtempSync(join(this.scratch, "clone-"));
    const { PATH, HTTPS_PROXY, NO_PROXY, GIT_SSL_CAINFO } = process.env;
    const env = { PATH, HTTPS_PROXY, NO_PROXY, GIT_SSL_CAINFO };
    return new Remote({
      url: this.cloneUrl,
      token: () => this.target.token,
      scratch,
      env,
      clock: CLOCK,
      rulePaths: [],
      refPrefix: "refs/towpath",
    });
  }

  commit(parent: string | undefined, files: Record<string, string | Buffer | undefined>): Promise<string> {
    const contents = Object.entries(files).map(
      ([path, content]) => [path, typeof content === "string" ? Buffer.from(content) : content] as const,
    );
    return this.git.commitFiles(parent, new Map(contents), "Towpath's smoke test");
  }

  /** Throws unless GitHub takes the push. An undefined `to` deletes the ref. */
  async push(ref: string, to: string | undefined, from?: string): Promise<void> {
    const result = await this.git.push([{ ref, from, to }]);
    assert(result.kind === "pushed", `The push to ${ref} failed: ${"reason" in result ? result.reason : "it moved"}`);
  }

  async comment(issue_number: number, body: string) {
    return (await this.api.octokit.issues.createComment({ ...this.api.repo, issue_number, body })).data;
  }

  /** Asks, ever less often, until there is an answer. */
  async until<T>(what: string, ask: () => Promise<T | undefined>): Promise<T> {
    const deadline = Date.now() + PATIENCE_MS;
    for (let wait = 100; ; wait = Math.min(wait * 1.5, 5000)) {
      const answer = await ask();
      if (answer !== undefined) return answer;
      if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}.`);
      await sleep(wait, undefined, { signal: this.signal });
    }
  }
}

/** GitHub's times have whole seconds. */
export function nextSecond(): Promise<void> {
  return sleep(1100);
}
