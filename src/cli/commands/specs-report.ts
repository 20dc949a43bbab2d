import { describeBug, renderEvidence } from "../../methods/judge/evidence-report.js";
import type { CliContext } from "../context.js";
import { say, sayJson } from "../terminal.js";
import { type EvidenceOptions, withEvidence } from "./specs-evidence.js";

export function report(cli: CliContext, options: EvidenceOptions): Promise<void> {
  return withEvidence(cli, options, async ({ specStatus, ref }) => {
    if (!options.json)
      return say(`${ref ? `As of ${ref}.\n\n` : ""}${renderEvidence(specStatus).replaceAll("**", "")}`);
    const { spec, criteria, tasks, bug, evidence } = specStatus;
    sayJson({
      feature: spec.feature,
      folder: spec.folder,
      format: spec.format,
      ref: ref ?? null,
      bug: bug ? { stage: bug, next: describeBug(specStatus)?.next, confirmed_by: evidence.confirmedBy } : null,
      requirements: spec.requirements.map(({ id, title, criteria }) => ({ id, title, criteria })),
      criteria: [...criteria.values()].map(({ id, label, text, state, entry }) => ({
        id,
        label,
        text,
        state,
        ...entry,
      })),
      tasks: [...tasks.values()].map(({ id, title, done, label, restsOn, commit }) => ({
        id,
        title,
        done,
        label,
        rests_on: restsOn,
        commit,
      })),
    });
  });
}
