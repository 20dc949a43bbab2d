import { posix } from "node:path";
import * as z from "zod/mini";
import { pathInside } from "../../../workflow/project-files.js";
import { type ActionsFile, lenient, readActionsFile, readYaml, seesWorkBranch, texts } from "../actions-files.js";
import type { Tree } from "../detect/tree.js";
import { SAMPLE_BRANCH } from "../layout.js";
import { addEarlierJobs } from "./earlier-jobs.js";
import {
  type Contexts,
  isUnresolved,
  mayHold,
  resolveText,
  resolveTexts,
  resolveValue,
  UNRESOLVED,
} from "./expressions.js";
import { chooseEntries, type MatrixEntry } from "./matrix.js";

/** Stands for the checkout's path in resolved text. */
export const WORKSPACE = "$GITHUB_WORKSPACE";

/** A step that runs on a pull request, with its expressions resolved. */
export interface CiStep {
  /** The file that holds it. */
  file: string;
  name: string;
  uses?: string;
  inputs: Record<string, string>;
  run?: string;
  shell?: string;
  folder: string;
  env: Record<string, string>;
  mayFail: boolean;
}

type System = "linux" | "mac" | "windows";

export interface CiService {
  image: string;
  env?: Record<string, string>;
  ports?: string[];
  options?: string;
  command?: string;
  credentials?: Record<string, string>;
}

/** A job, for one entry of its matrix, with local actions and called workflows written out. */
export interface CiJob {
  file: string;
  id: string;
  /** The ids and names of the job and its callers, one on each line. */
  title: string;
  matrix: MatrixEntry;
  /** The jobs that it waits for. */
  after: string[];
  /** Linux, wherever the job offers it. */
  system: System;
  /** Under some condition it deploys or publishes, which its secrets may be for. */
  mayShip: boolean;
  /** The image that its steps run in, or empty. */
  container: string;
  /** The workflow of another repository that it calls. */
  calls?: string;
  inputs: Record<string, string>;
  services: Record<string, CiService>;
  workflowEnv: Record<string, string>;
  env: Record<string, string>;
  steps: CiStep[];
}

const text = lenient(z.pipe(z.union([z.string(), z.number()]), z.transform(String)));
const anything = z.optional(z.unknown());
const defaults = lenient(z.object({ run: z.object({ "working-directory": text, shell: text }) }));
/** `$/path` is another way to name something in the same repository. */
const uses = lenient(z.string().check(z.overwrite((given) => given.replace(/^\$\//, "./"))));
const common = { name: text, uses, if: anything, with: anything, env: anything, "continue-on-error": anything };
const steps = lenient(z.array(z.object({ ...common, run: text, shell: text, "working-directory": text })));
const declared = lenient(z.object({ inputs: z.record(z.string(), lenient(z.object({ default: anything }))) }));
const jobSchema = z.object({
  ...{ ...common, steps, defaults, "runs-on": anything, container: anything, secrets: anything, needs: anything },
  strategy: lenient(z.object({ matrix: anything })),
  services: lenient(z.record(z.string(), z.unknown())),
});
const workflowSchema = z.object({ defaults, on: lenient(z.object({ workflow_call: declared })) });
const actionSchema = z.object({ runs: z.object({ using: z.literal("composite"), steps }) });
const serviceSchema = z.object({
  ...{ image: z.string().check(z.minLength(1)), env: texts, options: text, command: text, credentials: texts },
  ports: lenient(z.array(z.coerce.string())),
});

/** Local actions and workflows may call each other in a circle. */
const MAX_DEPTH = 4;
const EXPORT = /\becho ["']?(\w+)=(.*?)["']? *>> *"?\$\{?GITHUB_ENV/g;
const SYSTEMS: System[] = ["linux", "mac", "windows"];

export function readJobs(tree: Tree, file: ActionsFile): CiJob[] {
  const jobs = readJobsOn(tree, file, file.triggers.has("pull_request"));
  // So that a commit is not tested twice, a job may leave the pull request to the push.
  const onPush = seesWorkBranch(file.triggers.get("push")) ? readJobsOn(tree, file, false) : [];
  return [...jobs, ...onPush.filter(({ title }) => !jobs.some((job) => job.title === title))];
}

function readJobsOn(tree: Tree, file: ActionsFile, isPull: boolean): CiJob[] {
  const github = {
    ...{ workspace: WORKSPACE, sha: "HEAD", actor: "towpath", head_ref: SAMPLE_BRANCH, ref_name: SAMPLE_BRANCH },
    ...{ event_name: isPull ? "pull_request" : "push", ref: `refs/heads/${SAMPLE_BRANCH}`, ref_type: "branch" },
    ...{ event: isPull ? { pull_request: { draft: false } } : {}, run_id: 1, run_number: 1 },
  };
  const runner = { os: "Linux", arch: "X64", temp: "/tmp" };
  return readWorkflow(tree, file, { github, runner, inputs: {} }, []);
}

function readWorkflow(tree: Tree, file: ActionsFile, given: Contexts, callers: string[]): CiJob[] {
  const workflow = workflowSchema.parse(file);
  const outer = { ...given, inputs: { ...listDefaults(workflow.on?.workflow_call), ...given.inputs } };
  const workflowEnv = resolveTexts(file.env, outer);
  const jobs = Object.entries(file.jobs).flatMap(([id, raw]) => {
    const job = jobSchema.parse(raw);
    if (!mayHold(job.if, outer)) return [];
    const matrix = resolveValue(job.strategy?.matrix, outer);
    const isComputed = typeof matrix === "string" || typeof Object(matrix).include === "string";
    const findSystem = (entry: MatrixEntry): System => {
      const [runner, inputs] = resolveValue([job["runs-on"], job.with], { ...outer, matrix: entry }) as object[];
      const passed = Object.entries(inputs ?? {}).filter(([key]) => /^(os|runs.on|runner|platform)$/.test(key));
      const where = JSON.stringify([runner, passed]);
      if (/windows|\bwin\b/i.test(where)) return "windows";
      return /macos|\bosx\b/i.test(where) ? "mac" : "linux";
    };
    const mustPass = (entry: MatrixEntry): boolean =>
      resolveValue(job["continue-on-error"], { ...outer, matrix: entry }) !== true;
    const bySystem = SYSTEMS.map((system) =>
      chooseEntries(matrix, (one) => mustPass(one) && findSystem(one) === system, JSON.stringify(raw)),
    );
    const entries = bySystem.find((some) => some.length > 0) ?? [];
    return entries.flatMap((entry): CiJob[] => {
      const base = { ...outer, matrix: isComputed ? undefined : entry, env: workflowEnv };
      const titles = [...callers, `${id}\n${(job.name ?? "").replace(/\$\{\{.*?\}\}/g, "")}`];
      const called = job.uses?.startsWith("./") && callers.length < MAX_DEPTH && posix.normalize(job.uses);
      const inner = called && readActionsFile(called, tree.text(called));
      if (inner) {
        const inputs = Object(resolveValue(job.with, base));
        return readWorkflow(tree, inner, { ...given, inputs, secrets: resolveTexts(job.secrets, base) }, titles);
      }
      const env = resolveTexts(job.env, base);
      const withEnv = { ...base, env: { ...workflowEnv, ...env } };
      const services = readServices(resolveValue(job.services, withEnv));
      const contexts = { ...withEnv, job: { services: listPublishedPorts(services) } };
      const run = { ...workflow.defaults?.run, ...job.defaults?.run };
      const found = readSteps(job.steps, { tree, file: file.path, contexts, run, env: {}, depth: 0 });
      const container = String(resolveValue(Object(job.container).image ?? job.container, base) || "");
      const about = { file: file.path, id, title: titles.join("\n"), calls: job.uses, matrix: entry };
      const mayShip = /deploy|publish|release/i.test(JSON.stringify(job.steps?.map(({ name, uses }) => [name, uses])));
      return [
        {
          ...about,
          inputs: resolveTexts(job.with, base),
          after: [job.needs ?? []].flat().map(String),
          system: findSystem(entry),
          mayShip,
          container,
          services,
          workflowEnv,
          env,
          steps: moveToTop(found),
        },
      ];
    });
  });
  return addEarlierJobs(jobs);
}

function listDefaults(given: z.infer<typeof declared>): Record<string, unknown> {
  return Object.fromEntries(Object.entries(given?.inputs ?? {}).map(([name, input]) => [name, input?.default ?? ""]));
}

/** A port that Docker would choose is fixed, since the configuration has to name it. */
function readServices(given: unknown): Record<string, CiService> {
  const services = Object.entries(given ?? {}).flatMap(([name, raw]) => {
    const { data } = serviceSchema.safeParse(raw);
    const ports = data?.ports?.map((port) => port.replace(/^(\d+)(\/tcp)?$/, "$1:$1"));
    return data ? [[name, { ...data, ports }]] : [];
  });
  return Object.fromEntries(services);
}

export function listPorts({ ports = [] }: CiService): { outer: number; inner: number }[] {
  return ports.flatMap((port) => {
    const [, outer, inner] = /(\d+):(\d+)(\/tcp)?$/.exec(port) ?? [];
    return outer ? [{ outer: Number(outer), inner: Number(inner) }] : [];
  });
}

function listPublishedPorts(services: Record<string, CiService>): object {
  const mapPorts = (service: CiService): object =>
    Object.fromEntries(listPorts(service).map(({ outer, inner }) => [inner, outer]));
  return Object.fromEntries(Object.entries(services).map(([name, service]) => [name, { ports: mapPorts(service) }]));
}

interface StepScope {
  tree: Tree;
  file: string;
  contexts: Contexts;
  run: { "working-directory"?: string; shell?: string };
  env: Record<string, string>;
  depth: number;
}

function readSteps(given: z.infer<typeof steps>, scope: StepScope): CiStep[] {
  const { tree, file, run, depth } = scope;
  const exported: Record<string, string> = {};
  return (given ?? []).flatMap((step): CiStep[] => {
    const env = { ...scope.env, ...resolveTexts(step.env, scope.contexts) };
    const contexts = { ...scope.contexts, env: { ...scope.contexts.env, ...exported, ...env } };
    if (!mayHold(step.if, contexts)) return [];
    for (const [, name = "", value = ""] of resolveText(step.run ?? "", contexts).matchAll(EXPORT))
      exported[name] = /[$`]/.test(value) ? UNRESOLVED : value;
    const inputs = resolveTexts(step.with, contexts);
    const action = step.uses?.startsWith("./") && depth < MAX_DEPTH && readCompositeAction(tree, step.uses);
    if (action) {
      const github = { ...scope.contexts.github, action_path: `${WORKSPACE}/${posix.dirname(action.file)}` };
      const own = { ...contexts, github, inputs: { ...resolveTexts(action.defaults, contexts), ...inputs } };
      return readSteps(action.steps, { tree, file: action.file, contexts: own, run: {}, env, depth: depth + 1 });
    }
    const resolve = (value: string | undefined): string | undefined => value && resolveText(value, contexts);
    const folder = resolve(step["working-directory"] ?? run["working-directory"]) || ".";
    return [
      {
        ...{ file, name: step.name ?? "", uses: step.uses, inputs, env },
        ...{ run: resolve(step.run), shell: resolve(step.shell ?? run.shell), folder: joinFolder(".", folder) },
        mayFail: resolveValue(step["continue-on-error"], contexts) === true,
      },
    ];
  });
}

function readCompositeAction(
  tree: Tree,
  folder: string,
): { file: string; defaults: object; steps: z.infer<typeof steps> } | undefined {
  const file = ["action.yml", "action.yaml"].map((name) => posix.join(folder, name)).find((path) => tree.has(path));
  const raw = file && readYaml(tree.text(file));
  const { data } = actionSchema.safeParse(raw);
  return file && data ? { file, defaults: listDefaults(declared.parse(raw)), steps: data.runs.steps } : undefined;
}

export function joinFolder(from: string, to: string): string {
  if (isUnresolved(to) || to.startsWith("/")) return to;
  const joined = to.startsWith(WORKSPACE) ? posix.join(".", to.slice(WORKSPACE.length)) : posix.join(from, to);
  return joined.replace(/(?<=.)\/$/, "");
}

/** Towpath's checkout is at the top, wherever the job put its own. */
function moveToTop(found: CiStep[]): CiStep[] {
  const checkout = found.find(({ uses, inputs }) => uses?.startsWith("actions/checkout@") && !inputs.repository);
  const path = joinFolder(".", checkout?.inputs.path ?? ".");
  if (path === ".") return found;
  return found.map((step) => ({ ...step, folder: pathInside(posix.relative(path, step.folder)) ?? step.folder }));
}
