import { waitingGateOf } from "../../engine/gates/resolve.js";
import { allSteps, type Bundle, type GateStep, isStepOfType } from "../../workflow/model.js";
import type { CurrentRun } from "../thread/current-run.js";
import type { Announcement } from "../thread/events.js";
import type { NamedGate } from "./syntax/target.js";

/** The gates of a workflow and of those that it calls. */
export function listGateSteps({ root, callees }: Bundle): GateStep[] {
  const steps = [root, ...callees.values()].flatMap((workflow) => [...allSteps(workflow.steps)]);
  return steps.filter((step) => isStepOfType(step, "gate"));
}

/** The id of the step that was announced. Its visit may have been forgotten since. */
export function readStepId({ path }: Announcement): string {
  return path.slice(path.lastIndexOf(":") + 1);
}

/** The gates that a command can name. Where two share a name, the waiting one comes first. */
export function listNamedGates(current: CurrentRun | undefined): NamedGate[] {
  if (!current) return [];
  const waiting = waitingGateOf(current.run.state);
  const shown = new Set(current.onGitHub.announcements.map(readStepId));
  const others = listGateSteps(current.bundle)
    .filter(({ id }) => id !== waiting?.stepId)
    .map(({ id, name }): NamedGate => {
      return { id, names: listNames(id, name), standing: shown.has(id) ? "shown" : "not-shown" };
    });
  if (!waiting) return others;
  const { stepId: id, name, key } = waiting;
  return [{ id, names: [...listNames(id, name), key, key.replaceAll(":", "/")], standing: "waiting" }, ...others];
}

/** Its id, its check, its title, and what it is about: "spec" for `review-spec` or for "Review the spec". */
function listNames(id: string, title = id): string[] {
  const subject = /^review[-_](.+)$/i.exec(id)?.[1] ?? / the (\S+)$/.exec(title)?.[1];
  return [id, `towpath/${id}`, title, subject ?? id];
}
