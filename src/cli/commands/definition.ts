import { decode, toPlain } from "../../workflow/value.js";
import type { CliContext } from "../context.js";
import { LocalRun } from "../local-runs/run.js";
import { callsOf } from "../outcome.js";
import { sayJson } from "../terminal.js";

export function definition({ root }: CliContext, id: string): void {
  const { state } = new LocalRun(root, id).read();
  const { root: own, callees } = state.start.workflow;
  const documents = new Map(callees.map(({ id, document }) => [id, toPlain(decode(document))]));
  sayJson({
    run_id: id,
    definition: toPlain(decode(own.document)),
    workflow_scopes: callsOf(state).map((call) => ({ ...call, definition: documents.get(call.workflow_id) })),
  });
}
