import { parseDocument } from "yaml";
import * as z from "zod/mini";
import { isOtherWorkflow } from "../../github/client/workflow-files.js";
import { matchGlob } from "../../globs.js";
import type { ProjectFiles } from "../../workflow/project-files.js";
import { DEFAULT_REF_PREFIX, SAMPLE_BRANCH, WORKFLOWS, WORKING_FILE } from "./layout.js";

/** GitHub validates these files. Here, a part of an unexpected shape only counts as absent. */
export const lenient = <T extends z.ZodMiniType>(type: T): z.ZodMiniCatch<z.ZodMiniOptional<T>> =>
  z.catch(z.optional(type), undefined);
const strings = z.pipe(
  z.union([z.string(), z.array(z.string())]),
  z.transform((given) => [given].flat()),
);
/** A key with nothing after it is empty text. */
export const texts = lenient(
  z.record(
    z.string(),
    z.transform((given) => String(given ?? "")),
  ),
);
const permissions = lenient(z.union([z.string(), z.record(z.string(), z.string())]));

const trigger = z.catch(
  z.object({
    branches: lenient(strings),
    "branches-ignore": lenient(strings),
    tags: z.optional(z.unknown()),
    "tags-ignore": z.optional(z.unknown()),
    workflows: lenient(strings),
  }),
  {},
);
type Trigger = z.infer<typeof trigger>;

const step = z.looseObject({ uses: lenient(z.string()), with: texts, env: texts });
const job = z.looseObject({
  "runs-on": z.optional(z.unknown()),
  container: z.optional(z.unknown()),
  environment: lenient(z.union([z.string(), z.object({ name: z.string() })])),
  permissions,
  env: texts,
  steps: lenient(z.array(step)),
});
const fileSchema = z.looseObject({
  name: lenient(z.coerce.string()),
  on: z.union([strings, z.record(z.string(), z.unknown())]),
  env: texts,
  permissions,
  jobs: z.record(z.string(), job),
});

export type ActionsJob = z.infer<typeof job>;

/** One of a repository's GitHub Actions workflow files. */
export interface ActionsFile {
  path: string;
  name: string;
  triggers: Map<string, Trigger>;
  crons: string[];
  env?: Record<string, string>;
  permissions?: ActionsJob["permissions"];
  jobs: Record<string, ActionsJob>;
}

/** Undefined for a file that Actions could not run either. */
export function readActionsFile(path: string, text: string | undefined): ActionsFile | undefined {
  const { data } = fileSchema.safeParse(readYaml(text ?? ""));
  if (!data) return undefined;
  const on = Array.isArray(data.on) ? Object.fromEntries(data.on.map((event) => [event, null])) : data.on;
  const schedule = z.array(z.object({ cron: z.string() })).safeParse(on.schedule).data ?? [];
  return {
    ...data,
    path,
    name: data.name ?? path,
    triggers: new Map(Object.entries(on).map(([event, filters]) => [event, trigger.parse(filters)])),
    crons: schedule.map(({ cron }) => plainCron(cron)),
  };
}

export function readYaml(text: string): unknown {
  const document = parseDocument(text, { uniqueKeys: false });
  try {
    return document.errors.length === 0 && document.toJS({ maxAliasCount: 10_000 });
  } catch {
    return undefined;
  }
}

export function plainCron(line: string): string {
  return line.trim().split(/\s+/).join(" ");
}

/** The project's own workflows that a push to a work branch, or its pull request, starts. */
export function projectCi(project: ProjectFiles): ActionsFile[] {
  return listOwnWorkflows(project).filter(startsOnWork);
}

export function listOwnWorkflows(project: ProjectFiles): ActionsFile[] {
  return project
    .list(WORKFLOWS)
    .filter((name) => isOtherWorkflow(`${WORKFLOWS}/${name}`))
    .flatMap((name) => readActionsFile(`${WORKFLOWS}/${name}`, project.read(`${WORKFLOWS}/${name}`)) ?? []);
}

export function startsOnWork({ triggers }: ActionsFile): boolean {
  return triggers.has("pull_request") || seesWorkBranch(triggers.get("push"));
}

export function seesWorkBranch(push: Trigger | undefined): boolean {
  if (!push) return false;
  // The last pattern that matches decides. Unlike picomatch's, GitHub's `**` crosses slashes wherever it stands.
  const matches = (patterns: string[]): boolean => {
    const last = patterns.findLast((pattern) =>
      matchGlob(pattern.replace(/^!/, "").replace(/\*\*$/, "{*,*/**}") || "!")(SAMPLE_BRANCH),
    );
    return last !== undefined && !last.startsWith("!");
  };
  if (push.branches) return matches(push.branches);
  if (push["branches-ignore"]) return !matches(push["branches-ignore"]);
  return (push.tags ?? push["tags-ignore"]) === undefined;
}

/** `workflow_run.workflows` holds patterns, and one such as "C++" stops the whole file: actions/runner#3763. */
export function namePattern({ name }: ActionsFile): string {
  return name.replace(/[\\*+?![\]]/g, "\\$&");
}

/** Towpath's job, as a workflow file has it after any edits. */
export interface WorkingJob {
  file: ActionsFile;
  job: ActionsJob;
  uses: string;
  env: Record<string, string>;
  refPrefix: string;
  appUrl?: string;
}

export function workingJobIn(text: string | undefined): WorkingJob | undefined {
  const file = readActionsFile(`${WORKFLOWS}/${WORKING_FILE}`, text);
  for (const job of Object.values(file?.jobs ?? {})) {
    const own = job.steps?.find(({ uses = "", env = {} }) => /towpath/i.test(uses) || "TOWPATH_SESSION_KEY" in env);
    if (!file || !own?.uses) continue;
    const refPrefix = own.with?.["ref-prefix"]?.replace(/\/+$/, "") ?? DEFAULT_REF_PREFIX;
    const env = { ...file.env, ...job.env, ...own.env };
    return { file, job, uses: own.uses, env, refPrefix, appUrl: own.with?.["app-url"] || undefined };
  }
  return undefined;
}
