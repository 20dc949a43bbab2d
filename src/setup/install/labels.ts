import type { Config } from "../../config/config.js";
import type { Api } from "../../github/client/api.js";
import { isOneOffWorkflow } from "../../github/commands/syntax/table.js";
import { STEP_TYPES } from "../../methods/step-registry.js";
import { listWorkflows, loadBundle } from "../../workflow/load.js";
import type { Where } from "../../workflow/project-files.js";

export interface Label {
  name: string;
  color: string;
  description: string;
}

const MAX_NAME = 50;
const MAX_DESCRIPTION = 100;

/** The labels that start a run or choose its package, and those that the default workflow's board sets. */
export function wantedLabels(config: Config, where: Where): Label[] {
  const loaded = loadBundle({ id: config.workflow }, where, STEP_TYPES);
  const board = "bundle" in loaded ? loaded.bundle.root.board : undefined;
  const onBoard = [...[...(board?.lanes.values() ?? [])].map(({ name }) => name), ...(board?.marks.keys() ?? [])];
  const label = (name: string, color: string, description: string): Label => ({
    name,
    color,
    description: description.slice(0, MAX_DESCRIPTION),
  });
  return [
    label("towpath", "1d6f5c", "Starts Towpath's default workflow"),
    ...listWorkflows(where)
      // A one-off needs the words of its command, which a label cannot give.
      .filter(({ id, enabled }) => enabled && !isOneOffWorkflow(id))
      .map(({ id, name }) => label(`towpath:${id}`, "1d6f5c", `Starts the workflow ${name}`)),
    ...Object.entries(config.packages).map(([name, { label: own = name, root }]) =>
      label(own, "c5def5", `Towpath works in ${root}`),
    ),
    ...onBoard.map((name) => label(name, "bfe5dc", "Set by Towpath")),
  ].filter(({ name }) => name.length <= MAX_NAME);
}

export async function missingLabels({ octokit, repo }: Api, wanted: readonly Label[]): Promise<Label[]> {
  const present = await octokit.paginate(octokit.issues.listLabelsForRepo, { ...repo, per_page: 100 });
  const names = new Set(present.map(({ name }) => name.toLowerCase()));
  return wanted.filter(({ name }) => !names.has(name.toLowerCase()) && names.add(name.toLowerCase()));
}

/** A label that exists keeps its colour and description. */
export async function createLabels(api: Api, wanted: readonly Label[]): Promise<string[]> {
  const missing = await missingLabels(api, wanted);
  for (const label of missing) await api.octokit.issues.createLabel({ ...api.repo, ...label });
  return missing.map(({ name }) => name);
}
