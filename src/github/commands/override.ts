import { waitingGateOf } from "../../engine/gates/resolve.js";
import { statusOf } from "../../engine/state.js";
import { command as typed } from "../render/view.js";
import { listBaseChanges } from "../thread/base-changes.js";
import { findBindingProblem, findWrongGateProblem } from "./binding-problem.js";
import { carryOut } from "./carry-out.js";
import { type CommandContext, DONE, type InputResponse, refuse, refuseNow } from "./input.js";
import { listNamedGates } from "./named-gates.js";
import { readTarget } from "./syntax/target.js";
import { visibleText } from "./syntax/visible-text.js";

export async function override(context: CommandContext): Promise<InputResponse> {
  const { store, reader, job, input, command, access } = context;
  if (access !== "admin")
    return refuse("access.not-admin", "Only an admin can override.", "Ask one, or decide the gate as usual.");
  const gates = listNamedGates(store.current);
  const { rest, ...target } = readTarget(command, gates, { text: "reason", bareCommit: true });
  const reason = visibleText(rest);
  const named = target.commit;
  if (reason === "")
    return refuse(
      "override.reason-missing",
      "An override needs a reason for the record.",
      `Send ${typed(reader.site, "override <reason>")}.`,
    );
  const { current } = store;
  if (!current || job?.isWorking) return refuseNow(context);
  const gate = waitingGateOf(current.run.state);
  const commit = current.branch.shown;
  if (gate) {
    const aim = { ...target, retype: (about: string): string => `override ${about}: <reason>` };
    const bindingProblem =
      findWrongGateProblem(context, current, gate, aim) ?? (await findBindingProblem(context, current, gate, aim));
    if (bindingProblem) return { refused: bindingProblem };
    return carryOut(context, { kind: "override", reason }, input.by, DONE);
  }
  if (statusOf(current.run.state) === "running" || commit === undefined) return refuseNow(context);
  // No announcement says which commit the admin saw, so they must name it.
  if (named === undefined || !commit.startsWith(named)) {
    const again = typed(reader.site, `override ${commit.slice(0, 7)} <reason>`);
    return refuse(
      "override.commit-missing",
      "No gate is waiting, so this would make the `towpath` check pass for one commit, whatever has failed.",
      `To do that for the current one, send ${again}.`,
    );
  }
  if (listBaseChanges(store, reader).some(({ created_at = "" }) => Date.parse(created_at) >= Date.parse(input.at))) {
    return refuse(
      "override.base-changed",
      "The base has changed since this was sent, so the diff may be another one.",
      "Look at the diff, then send the command again.",
    );
  }
  const fork = await current.branch.target.forkOf(commit);
  store.record({ type: "overridden", by: input.by, reason, commit, fork });
  return DONE;
}
