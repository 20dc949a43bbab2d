import { type Api, ifRefused } from "../client/api.js";
import { accessOf } from "../client/people.js";
import { RateLimited } from "../client/rate-limit.js";
import type { Post } from "./posts.js";

/** For more people than this, one list of those with write access is cheaper. */
const MAX_LOOKUPS = 10;

/** Who has write access. A post's `author_association` cannot tell, since it hides private members and ignores roles. */
export class Writers {
  private readonly known = new Map<string, boolean>();

  constructor(private readonly api: Api) {}

  async lookUp(posts: readonly Post[]): Promise<void> {
    const logins = new Set(posts.filter(({ by, isBot }) => !isBot && !this.known.has(by)).map(({ by }) => by));
    const listed = logins.size > MAX_LOOKUPS ? await this.list() : undefined;
    for (const login of logins) {
      // One author who can never be looked up must not stop every step. The next step asks again.
      const isWriter = listed ? listed.has(login) : await this.isWriter(login).catch(unlessRateLimited);
      if (isWriter !== undefined) this.known.set(login, isWriter);
    }
  }

  isUnchecked({ by, isBot }: Post): boolean {
    return !isBot && !this.known.has(by);
  }

  includes({ by, isBot }: Post): boolean {
    return !isBot && this.known.get(by) === true;
  }

  private async isWriter(login: string): Promise<boolean> {
    return (await accessOf(this.api, login)) !== "none";
  }

  private async list(): Promise<Set<string> | undefined> {
    const { octokit, repo } = this.api;
    const query = { ...repo, permission: "push", per_page: 100 } as const;
    const people = await octokit.paginate(octokit.repos.listCollaborators, query).catch(ifRefused);
    return people && new Set(people.filter(({ permissions }) => permissions?.push).map(({ login }) => login));
  }
}

/** A step can wait for the limit, and must not be paid for without what its writers said. */
function unlessRateLimited(error: unknown): undefined {
  if (error instanceof RateLimited) throw error;
  return undefined;
}
