import type { Config } from "../../config/config.js";
import { ProblemError } from "../../problem.js";
import { readLiveConfig } from "../client/default-branch.js";
import { dispatch } from "../client/dispatch.js";
import { accessOf } from "../client/people.js";
import { NO_ACCESS } from "../commands/input.js";
import { reportMergeGroup } from "../publish/merge-group.js";
import { answerTimer } from "../queue/tend.js";
import type { Services } from "../services.js";
import { issueNamedIn, queuedPull } from "../thread/branch-names.js";
import { reconcile } from "./reconcile.js";
import { openScheduledTaskIssue } from "./scheduled-tasks.js";
import { findThreadOfStatus, type StatusPayload } from "./status-event.js";
import { sweep } from "./sweep.js";

/** The little that is taken from an event: where to look. Everything else is read from the API. */
export type Trigger =
  | { kind: "thread"; number: number }
  | { kind: "merge-group"; number: number; commit: string }
  | { kind: "scheduled-task"; name: string; by: string }
  | { kind: "sweep"; cron?: string }
  | { kind: "timer" }
  | { kind: "nothing"; why: string };

type Pulls = ({ number: number } | null)[];

export interface Payload extends StatusPayload {
  issue?: { number: number };
  sender?: { login: string };
  schedule?: string;
  inputs?: { number?: string; task?: string } | null;
  workflow?: { name?: string } | null;
  workflow_run?: {
    event: string;
    display_title: string;
    head_branch: string | null;
    head_sha: string;
    pull_requests?: Pulls;
  };
  check_suite?: { head_branch: string | null; pull_requests?: Pulls };
}

/** How the names of both relays begin. */
const RELAY = "Towpath relay";

export function triggerOf(event: string, payload: Payload): Trigger {
  const { issue, sender, schedule, inputs, workflow_run: relay, check_suite: suite } = payload;
  if (issue) return { kind: "thread", number: issue.number };
  // The project's own CI has finished on a work branch.
  const ci = payload.workflow?.name?.startsWith(RELAY) ? undefined : (relay ?? suite);
  const owner = event === "status" ? findThreadOfStatus(payload) : issueNamedIn(ci?.head_branch ?? "");
  if (owner) return { kind: "thread", number: owner };
  // With `checks: ci`, a run on a person's pull request waits for it too.
  const pull = ci?.pull_requests?.[0]?.number;
  if (pull) return { kind: "thread", number: pull };
  if (relay?.event === "merge_group") {
    const number = queuedPull(relay.head_branch ?? "");
    if (number) return { kind: "merge-group", number, commit: relay.head_sha };
  } else if (relay) {
    // The pull request's own copy of the relay names the run, so this is a hint and no more.
    const number = /\b(\d{1,9})$/.exec(relay.display_title)?.[1];
    if (number) return { kind: "thread", number: Number(number) };
  }
  if (event === "schedule") return { kind: "sweep", cron: schedule };
  if (event !== "workflow_dispatch")
    return { kind: "nothing", why: `The ${event} event names no issue or pull request.` };
  const [number, task] = [inputs?.number?.trim().replace(/^#/, ""), inputs?.task?.trim()];
  if (task) return { kind: "scheduled-task", name: task, by: sender?.login ?? "ghost" };
  if (!number) return { kind: "sweep" };
  if (number === "queue") return { kind: "timer" };
  if (/^[1-9]\d{0,8}$/.test(number)) return { kind: "thread", number: Number(number) };
  throw new ProblemError({
    code: "dispatch.bad-number",
    message: `"${number}" is not an issue's number.`,
    next: "Give digits only.",
  });
}

export async function handleTrigger(services: Services, trigger: Trigger): Promise<void> {
  switch (trigger.kind) {
    case "thread":
      return reconcile(services, trigger.number);
    case "merge-group":
      await reconcile(services, trigger.number);
      return reportMergeGroup(services, trigger.number, trigger.commit);
    case "scheduled-task":
      if ((await accessOf(services.api, trigger.by)) === "none") throw new ProblemError(NO_ACCESS.refused);
      return reconcile(
        services,
        await openScheduledTaskIssue(services, await validConfig(services), trigger.name, trigger.by),
      );
    case "sweep":
      return sweep(services).finally(() => startScheduled(services, trigger.cron));
    case "timer":
      return answerTimer(services);
    case "nothing":
      return services.log(trigger.why);
  }
}

async function validConfig(services: Services): Promise<Config> {
  const live = await readLiveConfig(services);
  if ("problem" in live) throw new ProblemError(live.problem);
  return live.config;
}

async function startScheduled(services: Services, cron: string | undefined): Promise<void> {
  if (cron === undefined) return;
  const config = await validConfig(services);
  const fields = (line = ""): string => line.trim().split(/\s+/).join(" ");
  for (const [name, task] of Object.entries(config.tasks)) {
    if (fields(task.schedule) === fields(cron))
      await dispatch(services, await openScheduledTaskIssue(services, config, name, services.bot));
  }
}
