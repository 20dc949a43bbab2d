import type { CheckFindings } from "../../engine/events.js";
import { failedChecks, isAbout, isInherited, judgements } from "../../engine/gates/verdicts.js";
import type { Visit } from "../../engine/state.js";
import { code, codeList, fenced, folded, inline, paragraphs } from "./inert.js";
import { commitLink, heading, type RunView, titleOf } from "./view.js";

const MAX_LISTED = 20;
const MAX_IN_LINE = 5;

/** Posted as soon as it is known, since somebody may want to fix the base while the run goes on. */
export function oldFailuresComment({ site }: RunView, visit: Visit, findings: CheckFindings): string {
  const { base, old, oldCount } = findings;
  const listed = old.slice(0, MAX_LISTED).map((name) => `- ${code(name)}`);
  const more = oldCount > listed.length ? [`- and ${oldCount - listed.length} more`] : [];
  return paragraphs(
    heading("⚠️", "Some checks already fail on the base branch"),
    `In "${inline(titleOf(visit))}", these also fail without this change${base ? `, at ${commitLink(site, base)}` : ""}:`,
    [...listed, ...more].join("\n"),
    describeCutShort(findings),
    "They are not sent back to the agent, unless fixing them is what was asked for. If they still fail at the end, you can accept that. This needs no reply.",
  );
}

function describeCutShort({ cutShort }: CheckFindings): string | undefined {
  if (cutShort.length === 0) return undefined;
  return `${codeList(cutShort, MAX_IN_LINE)} may have stopped there, so **some checks may not have run**.`;
}

function listOld({ old, oldCount }: CheckFindings): string {
  const more = oldCount > MAX_IN_LINE ? ` and ${oldCount - MAX_IN_LINE} more` : "";
  return `${codeList(old.slice(0, MAX_IN_LINE), MAX_IN_LINE)}${more}`;
}

function listInherited({ state }: RunView, gate: Visit): Visit[] {
  return failedChecks(state).filter((check) => isInherited(check) && isAbout(state, gate, check));
}

/** The old failures and flaky tests that approving a gate would pass over. */
export function findingLines(view: RunView, gate: Visit, approvable: boolean): string[] {
  const old = listInherited(view, gate).map((check) => {
    const findings = check.result?.findings as CheckFindings;
    const fact = `⚠️ **"${inline(titleOf(check))}" failed, as it does on the base branch:** ${listOld(findings)}.`;
    return [fact, describeCutShort(findings), approvable && "Approving accepts that."].filter(Boolean).join(" ");
  });
  const flaky = judgements(view.state).flatMap((check) =>
    isAbout(view.state, gate, check) ? (check.result?.findings?.flaky ?? []) : [],
  );
  const flakyLine = `ℹ️ **Flaky:** ${codeList(flaky, MAX_IN_LINE)} failed, then passed on a second try.`;
  return flaky.length > 0 ? [...old, flakyLine] : old;
}

export function inheritedOutputs(view: RunView, gate: Visit): string[] {
  return listInherited(view, gate).map((check) =>
    folded(`Output of "${inline(titleOf(check))}"`, fenced(check.result?.problem?.detail ?? "")),
  );
}
