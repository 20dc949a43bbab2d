import type { Api } from "../client/api.js";
import { accessOf } from "../client/people.js";
import type { Post } from "./posts.js";

/** A token is shown these only for members whom it can see, so other authors may have write access too. */
const INSIDERS = ["OWNER", "MEMBER", "COLLABORATOR"];
const MAX_OTHER_LOOKUPS = 30;

/** Who has write access. Each person is looked up once, and a crowd of strangers costs a bounded number of requests. */
export class Writers {
  private readonly known = new Map<string, boolean>();
  private otherLookups = 0;

  constructor(private readonly api: Api) {}

  async lookUp(posts: readonly Post[]): Promise<void> {
    const newestFirst = posts.filter(({ isBot }) => !isBot).toReversed();
    const rank = ({ association }: Post): number => (association === "CONTRIBUTOR" ? 0 : 1);
    for (const { by, association = "" } of newestFirst.sort((a, b) => rank(a) - rank(b))) {
      if (this.known.has(by)) continue;
      if (!INSIDERS.includes(association) && ++this.otherLookups > MAX_OTHER_LOOKUPS) continue;
      this.known.set(by, (await accessOf(this.api, by)) !== "none");
    }
  }

  /** Undefined for someone who was not looked up. */
  includes({ by, isBot }: Post): boolean | undefined {
    return isBot ? false : this.known.get(by);
  }
}
