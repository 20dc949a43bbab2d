import type { Path, Report } from "../../engine/events.js";
import type { RunState, Visit } from "../../engine/state.js";
import { isAgentType } from "../../workflow/model.js";
import { decodeMapping } from "../../workflow/value.js";

export interface DueReport {
  visit: Visit;
  report: Extract<Report, { kind: "text" | "review" }>;
}

/** What to post now that a visit has finished. A fan-out's items share one comment, which the last of them brings. */
export function dueReport(state: RunState, path: Path): DueReport | undefined {
  const visit = state.visits.get(path);
  const report = reportOf(visit);
  if (!visit) return undefined;
  const fanOut = state.visits.get(/^(.*):\d+:[^:]+$/.exec(path)?.[1] ?? "");
  const isAgent = isAgentType(visit.stepType);
  if (fanOut?.stepType !== "fan-out" || !isAgent || report?.kind === "review") return report && { visit, report };

  const texts: string[] = [];
  // From the last item back, so that an unfinished one is met at once.
  for (let index = Number(decodeMapping(fanOut.result?.output ?? {}).get("item_count")) - 1; index >= 0; index--) {
    const item = state.visits.get(`${fanOut.path}:${index}:${visit.stepId}`);
    if (!item?.result) return undefined;
    const own = reportOf(item);
    if (own?.kind === "text") texts.push(own.text);
  }
  const text = texts.reverse().join("\n\n---\n\n");
  return text ? { visit: fanOut, report: { kind: "text", text } } : undefined;
}

function reportOf(visit: Visit | undefined): DueReport["report"] | undefined {
  const report = visit?.result?.status === "completed" ? visit.result.report : undefined;
  return report?.kind === "text" || report?.kind === "review" ? report : undefined;
}
