import type { Checkout, CheckoutOptions, PushResult, RefUpdate } from "../../src/runtime/git/repository.js";
import { MemoryRepository } from "./memory-repository.js";

/** Faults that no retry gets past. One lasts until a person fixes its cause. */
export const LASTING_FAULTS = ["refused ref", "agent throws", "check throws", "commit throws"] as const;

export type LastingFault = (typeof LASTING_FAULTS)[number];

const REFUSAL = "error: GH013: Repository rule violations found for refs/heads/towpath/.";

export class FaultyRepository extends MemoryRepository {
  strikes: (fault: LastingFault) => boolean = () => false;

  override async push(updates: readonly RefUpdate[]): Promise<PushResult> {
    const work = updates.find(({ ref }) => ref.startsWith("refs/heads/"));
    if (work && this.strikes("refused ref")) return { kind: "refused", ref: work.ref, reason: REFUSAL };
    return super.push(updates);
  }

  override async checkOut(options: CheckoutOptions) {
    const checkout = await super.checkOut(options);
    const begin = checkout.begin.bind(checkout) as Checkout["begin"];
    const beginFaulty: Checkout["begin"] = async (...args) => {
      const edit = await begin(...args);
      const end: typeof edit.end = async (message, keep, ...rest) => {
        if (keep.length === 0 || !this.strikes("commit throws")) return edit.end(message, keep, ...rest);
        await edit.end(message, [], ...rest);
        throw new Error("git failed: injected for good");
      };
      return { ...edit, end };
    };
    return Object.assign(checkout, { begin: beginFaulty });
  }
}
