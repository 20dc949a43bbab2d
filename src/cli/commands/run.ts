import { FORMAT } from "../../engine/events.js";
import { folderProject } from "../../runtime/journal/folder-project.js";
import { isUrl } from "../../setup/catalogs/download.js";
import { requirementsOf } from "../../workflow/requirements.js";
import { encode, type Json } from "../../workflow/value.js";
import { canAsk, confirm } from "../ask.js";
import type { CliContext } from "../context.js";
import { drive } from "../drive.js";
import { activeFeature, isBuiltIn, newFeature } from "../feature.js";
import { askForInputs, completeInputs, configuredInputs, typedInputs } from "../inputs.js";
import { LocalRun } from "../local-runs/run.js";
import { codeIn } from "../review.js";
import { readConfig, refuseIfDisabled } from "../settings.js";
import { loadNamed } from "../target.js";
import { say, tell } from "../terminal.js";

export async function run(
  cli: CliContext,
  name: string,
  { input, json }: { input?: string[]; json?: boolean },
): Promise<number> {
  const typed = typedInputs(input);
  const { bundle, source } = await loadNamed(name, cli);
  const workflow = bundle.root;
  const project = folderProject(cli.root);
  refuseIfDisabled(workflow, project);
  const config = await readConfig(project);
  const given = (): Map<string, string> => new Map([...configuredInputs(workflow, config), ...typed]);
  if (canAsk()) {
    if (isUrl(name)) {
      for (const code of codeIn(workflow)) tell(code);
      if (!(await confirm(`Run ${workflow.name}?`))) return 1;
    }
    for (const [key, value] of await askForInputs(workflow, given())) typed.set(key, value);
  }
  const { inputs } = completeInputs(workflow, given(), { project, config });
  const ownFeature = isBuiltIn(workflow) && !cli.env.SPECIFY_FEATURE_DIRECTORY;
  const feature = ownFeature ? await newFeature(project, workflow, inputs) : activeFeature(cli);

  const local = new LocalRun(cli.root, cli.env.SPECKIT_WORKFLOW_RUN_ID?.trim() || randomId());
  try {
    const started = local.start({
      type: "started",
      format: FORMAT,
      runId: local.id,
      workflow: source,
      inputs: encode(inputs),
      typed: [...typed.keys()].filter((key) => inputs.has(key)),
      untrusted: [],
      roots: { context: { feature_dir: feature ?? null } },
      config: config as unknown as Json,
    });
    if (!json) say(`Running workflow: ${workflow.name} (${workflow.id}) ${workflow.version}, as run ${local.id}`);
    for (const line of requirementsOf(workflow)) (json ? tell : say)(line);
    return await drive({ cli, local, run: started, bundle, events: [], json });
  } finally {
    local.close();
  }
}

/** A run id is a name and no secret, and loading node:crypto would slow every start. */
function randomId(): string {
  return Math.floor(Math.random() * 2 ** 32)
    .toString(16)
    .padStart(8, "0");
}
