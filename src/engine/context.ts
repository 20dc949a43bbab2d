import type { Workflow } from "../workflow/model.js";
import { isMapping, type Mapping, type Value } from "../workflow/value.js";
import type { Walk } from "./frame.js";
import type { Performer } from "./performer.js";

class Context extends Map<string, Value> {
  constructor(
    stored: Iterable<[string, Value]>,
    private readonly performer: Performer,
  ) {
    super(stored);
  }

  override get(name: string): Value | undefined {
    return this.performer.contextValue?.(name) ?? super.get(name);
  }
}

/** The expression roots, with `context` as the steps of this workflow see it. */
export function withContext(roots: Mapping, { run, performer }: Walk, workflow: Workflow): Mapping {
  const stored = roots.get("context");
  const context = new Context(isMapping(stored) ? stored : [], performer)
    .set("run_id", run.state.start.runId)
    .set("workflow_dir", performer.folderOf(workflow));
  return new Map(roots).set("context", context);
}
