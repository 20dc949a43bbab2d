import type { Usage } from "../../engine/events.js";
import type { AgentReport, Protocol } from "./adapter.js";
import { command } from "./command.js";
import type { Metered } from "./metering/meter.js";

/** What one call used: as the proxy metered it, or else as the program reports. `before` is its session's usage. */
export function countUsage(protocol: Protocol, report: AgentReport, before: Usage, metered?: Metered): Usage {
  const { recounts } = protocol;
  // A command agent may also pay for what the proxy does not carry.
  const isMetered = metered && !(protocol === command && (report.cost ?? 0) > metered.cost);
  if (isMetered) return { calls: 1, seconds: 0, ...metered, unpriced: 0 };
  // A total below the earlier one cannot include it.
  const own = (now: number, then: number, again = false): number =>
    Math.max(again && now >= then ? now - then : now, 0);
  return {
    calls: 1,
    seconds: 0,
    inputTokens: own(report.inputTokens, before.inputTokens, recounts?.tokens),
    outputTokens: own(report.outputTokens, before.outputTokens, recounts?.tokens),
    cost: own(report.cost ?? 0, before.cost, recounts?.cost),
    unpriced: report.cost === undefined ? 1 : 0,
  };
}
