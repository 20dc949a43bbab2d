import type { Config } from "../../config/config.js";
import { ProblemError } from "../../problem.js";
import { startLabel } from "../client/label-names.js";
import type { DecideContext } from "../commands/input.js";
import { tryStart } from "../commands/start.js";
import type { Services } from "../services.js";

const MARKER = /^<!-- towpath:task (\S+) (\S+) \d+ -->/;

/** Opens the issue for a scheduled task, once for each Actions run. Its marker is what starts the run. */
export async function openScheduledTaskIssue(
  services: Services,
  config: Config,
  name: string,
  by: string,
): Promise<number> {
  const { octokit, repo, createOnce } = services.api;
  const task = Object.hasOwn(config.tasks, name) ? config.tasks[name] : undefined;
  if (!task) {
    const next = `The configuration has: ${Object.keys(config.tasks).join(", ") || "no tasks"}.`;
    throw new ProblemError({ code: "task.not-found", message: `There is no task "${name}".`, next });
  }
  const marker = `<!-- towpath:task ${encodeURIComponent(name)} ${by} ${services.job.runId} -->`;
  const find = async (): Promise<number | undefined> => {
    const { data } = await octokit.issues.listForRepo({ ...repo, creator: services.bot, state: "all", per_page: 100 });
    return data.find(({ body }) => body?.startsWith(marker))?.number;
  };
  const fields = {
    ...repo,
    title: task.title,
    body: `${marker}\n${task.body}`,
    labels: [startLabel(task.workflow ?? config.workflow)],
  };
  return (
    (await find()) ??
    createOnce(async (request) => (await octokit.issues.create({ ...fields, request })).data.number, find)
  );
}

/** Starts the run of an issue that Towpath opened for a scheduled task. What runs comes from the configuration, not from the issue. */
export async function startScheduledTask(context: DecideContext): Promise<void> {
  const { store, services, reader } = context;
  const { thread } = store;
  if (thread.kind !== "issue" || thread.runs > 0 || thread.handled.has("task")) return;
  const { items } = reader.timeline(store.number);
  const labelled = items.find(({ event, actor }) => event === "labeled" && actor?.login === services.bot);
  if (!labelled) return;
  const { data } = await services.api.octokit.issues.get({ ...services.api.repo, issue_number: store.number });
  const [, name, by] = (data.user?.login === services.bot && MARKER.exec(data.body ?? "")) || [];
  if (name === undefined || by === undefined || Date.parse(data.created_at) < Date.parse(thread.since)) return;
  const request = {
    task: decodeURIComponent(name),
    inputs: {},
    by,
    at: data.created_at,
    on: store.number,
    label: labelled.label?.name,
  };
  await tryStart(context, request, { key: "task", on: store.number });
  store.note({ type: "handled", key: "task" });
}
