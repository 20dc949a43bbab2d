import type { Usage } from "./events.js";

/** An amount that was spent. It is worked out from list prices, or is an agent's own word, and is never a bill. */
export function dollars(amount: number): string {
  if (amount === 0) return "$0.00";
  return amount < 0.005 ? "under $0.01" : `about $${amount.toFixed(2)}`;
}

export function cost({ cost: known, unpriced }: Pick<Usage, "cost" | "unpriced">): string {
  if (unpriced === 0) return dollars(known);
  if (known === 0) return "cost unknown";
  return `${dollars(known)} and ${unpriced} ${unpriced === 1 ? "call" : "calls"} of unknown cost`;
}
