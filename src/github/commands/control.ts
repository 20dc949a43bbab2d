import { inSamePackage } from "../../config/packages.js";
import { capsOf } from "../../engine/budget.js";
import type { Budget } from "../../engine/events.js";
import { failedChecks } from "../../engine/gates/verdicts.js";
import { awaited, statusOf, type Visit } from "../../engine/state.js";
import { findVerdictInputs } from "../../workflow/calls.js";
import { resolveInputs } from "../../workflow/inputs.js";
import { type Json, mapping } from "../../workflow/value.js";
import { defaultTip } from "../client/default-branch.js";
import { configurationReply } from "../render/configuration.js";
import { budgetReply, helpReply, notNow, waitsAgainReply } from "../render/replies.js";
import { statusComment } from "../render/status.js";
import { command as typed } from "../render/view.js";
import { type CurrentRun, viewOf } from "../thread/current-run.js";
import { isAbandoned } from "../thread/run-standing.js";
import { carryOut } from "./carry-out.js";
import { decide } from "./decide.js";
import {
  type CommandContext,
  type DecideContext,
  DONE,
  findUnmerged,
  type InputResponse,
  refuse,
  refuseNow,
} from "./input.js";
import { fixedInputs, tryStart, unknownInputs } from "./start.js";
import { parseArguments, unclear } from "./syntax/arguments.js";
import { listChangedKeys, takeUpConfig } from "./take-up-config.js";
import { findWithdrawable, withdraw } from "./withdraw.js";

/** Returns whether there was anything to cancel. */
export function cancelRun(context: DecideContext, because: string, code?: string): boolean {
  const { services, store, job } = context;
  const { pending } = store.thread;
  const { active } = store;
  if (pending) store.record({ type: "requested" });
  if (active) carryOut(context, { kind: "cancel", because, code }, services.bot, DONE);
  if (active) job?.abortSteps();
  return pending !== undefined || active !== undefined;
}

/** For `/cancel` and a removed label. Undefined when there was nothing to end. */
export async function endRun(context: DecideContext, by: string, because: string): Promise<InputResponse | undefined> {
  const review = findWithdrawable(context.store);
  if (!review && awaitsMerge(context) && !context.store.thread.pending)
    return carryOut(context, { kind: "cancel", because, beforeMerge: true }, by, DONE);
  const response = review && (await withdraw(context, review, by));
  // A review that may not be withdrawn is still stopped, so that it spends nothing more.
  const wasCancelled = cancelRun(context, because);
  return response ?? (wasCancelled ? DONE : undefined);
}

/** People also tidy labels away once a run has finished. That ends it only if Towpath would otherwise go on to merge. */
export async function endRunByLabel(context: DecideContext, by: string, label: string): Promise<InputResponse> {
  const { current, thread } = context.store;
  const mergesItself = current?.config.merge !== "never" && current?.onGitHub.ownBranch;
  if (awaitsMerge(context) && !mergesItself && !thread.pending && !findWithdrawable(context.store)) return {};
  const response = await endRun(context, by, `${by} removed the label \`${label}\``);
  return response && "refused" in response ? response : {};
}

export async function cancel(context: CommandContext): Promise<InputResponse> {
  const { by } = context.input;
  return (await endRun(context, by, `${by} asked for it`)) ?? refuseNow(context);
}

export function pause(context: CommandContext): InputResponse {
  const { job, input } = context;
  const stepIsWorking = job?.isWorking ?? false;
  return carryOut(context, { kind: "pause", stepIsWorking, beforeMerge: awaitsMerge(context) }, input.by, DONE);
}

/** A run that has finished can still be stopped until its pull request is merged. */
function awaitsMerge(context: DecideContext): boolean {
  return !context.store.active && findUnmerged(context)?.onGitHub.pull !== undefined;
}

export function resume(context: CommandContext): InputResponse | Promise<InputResponse> {
  const stop = context.store.run?.state.stop;
  if (stop?.status !== "paused" && stop?.status !== "failed") return refuseNow(context);
  const response = carryOut(context, { kind: "continue" }, context.input.by, DONE);
  // After any other stop, carrying on means trying again.
  if ("refused" in response) return retry({ ...context, command: { ...context.command, line: "" } });
  const { store, reader } = context;
  const asked = findStillAsked(store.current as CurrentRun);
  return { reaction: "+1", reply: asked && waitsAgainReply(viewOf(store, reader.site), asked) };
}

/** The gate or questions that a pause came upon, if the run returns to them as they were. They are not posted again. */
function findStillAsked({ run, onGitHub, branch }: CurrentRun): Visit | undefined {
  const last = onGitHub.announcements.at(-1);
  const visit = run.state.visits.get(last?.path ?? "");
  if (!visit?.request || visit.asking !== last?.asking || visit.result || visit.decision) return undefined;
  if (visit.request.kind === "questions")
    return (visit.answers?.size ?? 0) < visit.request.questions.length ? visit : undefined;
  return last?.commit === branch.shown && onGitHub.deferredRevisions.length === 0 ? visit : undefined;
}

export async function retry(context: CommandContext): Promise<InputResponse> {
  const { store, job, input, command } = context;
  const given = parseArguments(command.line);
  if ("problem" in given) return { refused: given.problem };
  const { pending } = store.thread;
  if (pending) {
    const inputs = { ...pending.request.inputs, ...given.inputs };
    return tryStart(context, { ...pending.request, inputs, at: input.at }, input);
  }
  const { current } = store;
  if (!current || isAbandoned(current.run.state)) return refuseNow(context);
  const status = statusOf(current.run.state);
  const names = Object.keys(given.inputs);
  const verdicts = findVerdictInputs(current.bundle);
  // A gate in a workflow that an expression chose is known only once it waits.
  const request = awaited(current.run.state)?.request;
  if (request?.kind === "gate" && request.verdictInput) verdicts.add(request.verdictInput);
  const verdict = names.find((name) => verdicts.has(name));
  if (verdict !== undefined) return decideByInput(context, current, verdict, given.inputs);
  // Taking the lease has revived a run whose job died, and has put right whatever was missing.
  const idle =
    status === "running" ||
    ((status === "waiting" || status === "completed") && failedChecks(current.run.state).length === 0);
  if (idle && names.length === 0) return takeUpConfig(context, current);
  if (job?.isWorking || (status === "completed" && names.length > 0)) return refuseNow(context);
  return resumeWith(context, current, given.inputs);
}

async function resumeWith(
  context: CommandContext,
  current: CurrentRun,
  typed: Record<string, string>,
): Promise<InputResponse> {
  const { services, store, reader, input, config } = context;
  const { run, bundle } = current;
  const resolved = resolveInputs(bundle.root, mapping(typed), { stored: run.state.inputs });
  if ("problem" in resolved) return { refused: resolved.problem };
  if (resolved.ignored.length > 0) return { refused: unknownInputs(bundle.root, resolved.ignored) };
  const fixed = fixedInputs(bundle.root, Object.keys(typed));
  if (fixed) return { refused: fixed };
  const live = inSamePackage(config(), run.state) as unknown as Json;
  const rules = await defaultTip(services);
  const keys = listChangedKeys(context, current);
  const reply = keys.length > 0 ? configurationReply(reader.site, keys) : undefined;
  store.record({ type: "retried", rules });
  return carryOut(context, { kind: "retry", inputs: resolved.given, config: live }, input.by, {
    reaction: "rocket",
    reply,
  });
}

/** A typed verdict is a decision like any other: it counts at the waiting gate alone, under that gate's rules. */
function decideByInput(
  context: CommandContext,
  { run }: CurrentRun,
  name: string,
  inputs: Record<string, string>,
): InputResponse | Promise<InputResponse> {
  const request = awaited(run.state)?.request;
  if (request?.kind !== "gate" || request.verdictInput !== name) {
    return refuse(
      "gate.not-waiting",
      `"${name}" decides a gate that is not waiting now.`,
      "Send it again when Towpath asks for that decision.",
    );
  }
  if (Object.keys(inputs).length > 1) {
    return refuse(
      "command.bad-arguments",
      `"${name}" is a decision, and must come alone.`,
      "Send the other inputs first.",
    );
  }
  return decide(context, { intent: { verb: "choose", option: inputs[name] as string }, text: "" });
}

export function budget(context: CommandContext): InputResponse {
  const { reader, input, command } = context;
  const current = findUnmerged(context);
  if (!current) return refuseNow(context);
  const given = parseArguments(command.line);
  if ("problem" in given) return { refused: given.problem };
  const entries = Object.entries({ ...(given.words.length > 0 && { cost: given.words.join(" ") }), ...given.inputs });
  const raised: Partial<Budget> = {};
  const { run, config } = current;
  for (const [name, text] of entries) {
    const cap = name.toLowerCase() as keyof Budget;
    const amount = /^\$?(\d{1,7}(?:\.\d+)?)\$?$/.exec(text)?.[1];
    if (!Object.hasOwn(config.budget, cap) || amount === undefined) {
      const { problem } = unclear(`"${name}=${text}" is not a cap with a number.`);
      return {
        refused: { ...problem, next: `For example: ${typed(reader.site, "budget cost=50 calls=100 minutes=300")}.` },
      };
    }
    raised[cap] = Number(amount);
  }
  const { stop } = run.state;
  carryOut(context, { kind: "budget", caps: raised, configured: config.budget }, input.by, DONE);
  if (stop && !run.state.stop) return { reaction: "rocket" };
  return { reaction: "+1", reply: budgetReply(reader.site, run.state, capsOf(run.state, config.budget)) };
}

export function status({ store, reader, job }: CommandContext): InputResponse {
  const { current, thread } = store;
  if (!current || thread.pending) return { reaction: "+1", reply: notNow(reader.site, thread, undefined).message };
  const working =
    job && statusOf(current.run.state) === "running" ? { job: job.id, progress: job.progress } : undefined;
  return {
    reaction: "+1",
    reply: statusComment(viewOf(store, reader.site), working),
  };
}

export function help({ store, reader }: CommandContext): InputResponse {
  return { reaction: "+1", reply: helpReply(reader.site, store.current?.bundle.root) };
}
