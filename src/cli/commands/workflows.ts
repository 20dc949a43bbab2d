import semver from "semver";
import { STEP_TYPES } from "../../methods/step-registry.js";
import { ProblemError, problemOf } from "../../problem.js";
import { catalogEntries } from "../../setup/catalogs/entries.js";
import { WORKFLOWS } from "../../setup/catalogs/kinds.js";
import { Registry } from "../../setup/catalogs/registry.js";
import { loadBundle } from "../../workflow/load.js";
import { listWorkflows, workflowIds } from "../../workflow/locate.js";
import { childrenOf, type InputDefinition, type Step, type Workflow } from "../../workflow/model.js";
import { REGISTRY_PATH } from "../../workflow/registry.js";
import { renderValue } from "../../workflow/render.js";
import { requirementsOf } from "../../workflow/requirements.js";
import { didYouMean } from "../../workflow/suggest.js";
import type { CliContext } from "../context.js";
import { detailOf } from "../graph.js";
import { fromCatalog, install, notListed } from "../install.js";
import { accepted, targetOf, whereOf } from "../target.js";
import { describeProblem, indent, oneLine, say, sayJson, table, tell, warn } from "../terminal.js";

export function list(cli: CliContext, { json }: { json?: boolean }): void {
  const workflows = listWorkflows(whereOf(cli));
  const rows = workflows.map(({ id, version, enabled, source, name }) => {
    const standing = source === "catalog" ? "built in" : "installed";
    return [id, version, enabled ? standing : "disabled", oneLine(name)];
  });
  if (json) sayJson({ workflows });
  else say(table(rows));
}

export async function info(cli: CliContext, name: string): Promise<void> {
  const target = await targetOf(name, cli);
  const { project, catalog } = whereOf(cli);
  const known = workflowIds({ project, catalog });
  if (!("id" in target) || known.includes(name)) {
    // Without the registry, a disabled workflow can be read too.
    const unregistered = {
      ...project,
      read: (path: string) => (path === REGISTRY_PATH ? undefined : project.read(path)),
    };
    say(describe(accepted(loadBundle(target, { project: unregistered, catalog }, STEP_TYPES)).bundle.root));
    return;
  }
  const entries = await catalogEntries(WORKFLOWS, cli, { warn });
  const entry = entries.get(name);
  if (!entry) throw notListed(WORKFLOWS, name, [...known, ...entries.keys()]);
  const { version, description, author, tags, releases, source } = entry;
  const facts = [
    ["Author:", author],
    ["Tags:", tags.join(", ")],
    ["Earlier versions:", Object.keys(releases ?? {}).join(", ")],
    ["Catalog:", `${source.name}${source.installAllowed ? "" : " (discovery only)"}`],
  ].filter(([, value]) => value);
  say([`${entry.name} (${name}) ${version}, not installed`, description, table(facts)].join("\n"));
}

function describe(workflow: Workflow): string {
  const { name, id, version, author, description, dir } = workflow;
  const inputs = [...workflow.inputs].map(([key, input]) => [key, describeInput(input), oneLine(input.prompt ?? "")]);
  const outline = (steps: readonly Step[], margin: string): string[][] =>
    steps.flatMap((step) => [
      [margin + step.id, detailOf(step), step.name ?? ""],
      ...outline(childrenOf(step), `${margin}  `),
    ]);
  return [
    `${name} (${id}) ${version}${author ? `, by ${author}` : ""}`,
    ...(description ? [description.trim()] : []),
    ...requirementsOf(workflow),
    `From ${dir}`,
    ...(inputs.length > 0 ? ["\nInputs:", indent(table(inputs), "  ")] : []),
    "\nSteps:",
    table(outline(workflow.steps, "  ")),
  ].join("\n");
}

function describeInput(input: InputDefinition): string {
  const type = input.enum?.map(renderValue).join("|") ?? input.type;
  if (input.default !== undefined) return `${type}, default "${oneLine(renderValue(input.default))}"`;
  return input.required ? `${type}, required` : type;
}

export const enable = (cli: CliContext, id: string): void => setEnabled(cli, id, true);
export const disable = (cli: CliContext, id: string): void => setEnabled(cli, id, false);

function setEnabled(cli: CliContext, id: string, enabled: boolean): void {
  refuseUnknown(cli, id);
  new Registry(WORKFLOWS, cli.root).set(id, { enabled });
  say(`${id} is ${enabled ? "enabled" : "disabled"}.`);
}

function refuseUnknown(cli: CliContext, id: string): void {
  const known = workflowIds(whereOf(cli));
  if (known.includes(id)) return;
  const message = `The workflow "${id}" is not installed.${didYouMean(id, known)}`;
  throw new ProblemError({ code: "workflow.not-found", message, next: "`towpath list` shows those that are." });
}

export async function update(cli: CliContext, only: string | undefined, { yes }: { yes?: boolean }): Promise<number> {
  if (only !== undefined) refuseUnknown(cli, only);
  const installed = [...new Registry(WORKFLOWS, cli.root).entries].filter(
    ([id, { source }]) => source === "catalog" && (only ?? id) === id,
  );
  if (installed.length === 0) {
    say(`${only ? `${only} was not` : "No workflow was"} installed from a catalog. To replace one, add it again.`);
    return 0;
  }
  const entries = await catalogEntries(WORKFLOWS, cli, { warn, fresh: true });
  let exitCode = 0;
  for (const [id, { version = "0.0.0" }] of installed) {
    const entry = entries.get(id);
    const [have, offered] = [version, entry?.version].map((text) => semver.coerce(text));
    if (!entry || !offered) warn(`No catalog lists a version of ${id} any more.`);
    else if (have && !semver.gt(offered, have)) say(`${id} ${version} is up to date.`);
    else {
      try {
        if (!(await install(WORKFLOWS, cli, await fromCatalog(WORKFLOWS, entry), yes))) exitCode = 1;
      } catch (error) {
        tell(describeProblem(problemOf(error), `Error: ${id} stays at ${version}`));
        exitCode = 1;
      }
    }
  }
  return exitCode;
}
