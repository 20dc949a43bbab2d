import { inSamePackage } from "../../config/packages.js";
import { capsOf } from "../../engine/budget.js";
import type { Budget } from "../../engine/events.js";
import { failedChecks } from "../../engine/gates/verdicts.js";
import { awaited, statusOf } from "../../engine/state.js";
import { resolveInputs } from "../../workflow/inputs.js";
import { type Json, mapping } from "../../workflow/value.js";
import { defaultTip } from "../client/default-branch.js";
import { budgetReply, helpReply, notNow } from "../render/replies.js";
import { statusComment } from "../render/status.js";
import { command as typed } from "../render/view.js";
import type { Current, Desk } from "../thread/desk.js";
import { isAbandoned } from "../thread/run-standing.js";
import { carryOut } from "./carry-out.js";
import { decide } from "./decide.js";
import { type CommandContext, DONE, type Response, refuse, refuseNow } from "./input.js";
import { fixedInputs, tryStart, unknownInputs, verdictInputs } from "./start.js";
import { parseArguments, unclear } from "./syntax/arguments.js";

/** Returns whether there was anything to cancel. */
export function cancelRun(desk: Desk, because: string): boolean {
  const { pending } = desk.thread;
  const { active } = desk;
  if (pending) desk.store.record({ type: "requested" });
  if (active) carryOut(desk, { kind: "cancel", because }, desk.services.bot, DONE);
  if (active) desk.working?.abort();
  return pending !== undefined || active !== undefined;
}

export function cancel({ desk, input }: CommandContext): Response {
  return cancelRun(desk, `${input.by} asked for it`) ? DONE : refuseNow(desk);
}

export function pause({ desk, input }: CommandContext): Response {
  return carryOut(desk, { kind: "pause", stepIsWorking: desk.working !== undefined }, input.by, DONE);
}

export function resume(order: CommandContext): Response | Promise<Response> {
  const stop = order.desk.store.run?.state.stop;
  if (stop?.status !== "paused" && stop?.status !== "failed") return refuseNow(order.desk);
  const response = carryOut(order.desk, { kind: "continue" }, order.input.by, DONE);
  // After any other stop, carrying on means trying again.
  return "refused" in response ? retry({ ...order, command: { ...order.command, line: "" } }) : response;
}

export async function retry(order: CommandContext): Promise<Response> {
  const { desk, input, command } = order;
  const given = parseArguments(command.line);
  if ("problem" in given) return { refused: given.problem };
  const { pending } = desk.thread;
  if (pending) {
    const inputs = { ...pending.request.inputs, ...given.inputs };
    return tryStart(desk, { ...pending.request, inputs, at: input.at }, input);
  }
  const { current } = desk;
  if (!current || isAbandoned(current.run.state)) return refuseNow(desk);
  const status = statusOf(current.run.state);
  const names = Object.keys(given.inputs);
  const verdict = names.find((name) => verdictInputs(current.bundle).has(name));
  if (verdict !== undefined) return decideByInput(order, current, verdict, given.inputs);
  // Taking the lease has revived a run whose job died, and has put right whatever was missing.
  const idle =
    status === "running" ||
    ((status === "waiting" || status === "completed") && failedChecks(current.run.state).length === 0);
  if (idle && names.length === 0) return DONE;
  if (desk.working || (status === "completed" && names.length > 0)) return refuseNow(desk);
  return resumeWith(order, current, given.inputs);
}

async function resumeWith(
  { desk, input, config }: CommandContext,
  { run, bundle }: Current,
  typed: Record<string, string>,
): Promise<Response> {
  const resolved = resolveInputs(bundle.root, mapping(typed), { stored: run.state.inputs });
  if ("problem" in resolved) return { refused: resolved.problem };
  if (resolved.ignored.length > 0) return { refused: unknownInputs(bundle.root, resolved.ignored) };
  const fixed = fixedInputs(bundle.root, Object.keys(typed));
  if (fixed) return { refused: fixed };
  const live = inSamePackage(config(), run.state) as unknown as Json;
  const rules = await defaultTip(desk.services);
  desk.store.record({ type: "retried", rules });
  return carryOut(desk, { kind: "retry", inputs: resolved.given, config: live }, input.by, { reaction: "rocket" });
}

/** A typed verdict is a decision like any other: it counts at the waiting gate alone, under that gate's rules. */
function decideByInput(
  order: CommandContext,
  { run }: Current,
  name: string,
  inputs: Record<string, string>,
): Response | Promise<Response> {
  const request = awaited(run.state)?.request;
  if (request?.kind !== "gate" || request.verdictInput !== name) {
    return refuse(
      "gate.not-waiting",
      `"${name}" decides a gate that is not waiting now.`,
      "Decide it when it is announced.",
    );
  }
  if (Object.keys(inputs).length > 1) {
    return refuse(
      "command.bad-arguments",
      `"${name}" is a decision, and must come alone.`,
      "Send the other inputs first.",
    );
  }
  return decide(order, { intent: { verb: "choose", option: inputs[name] as string }, text: "" });
}

export function budget({ desk, input, command }: CommandContext): Response {
  const { active } = desk;
  if (!active) return refuseNow(desk);
  const given = parseArguments(command.line);
  if ("problem" in given) return { refused: given.problem };
  const entries = Object.entries({ ...(given.words.length > 0 && { cost: given.words.join(" ") }), ...given.inputs });
  const raised: Partial<Budget> = {};
  const { run, config } = active;
  for (const [name, text] of entries) {
    const cap = name.toLowerCase() as keyof Budget;
    const amount = /^\$?(\d{1,7}(?:\.\d+)?)\$?$/.exec(text)?.[1];
    if (!Object.hasOwn(config.budget, cap) || amount === undefined) {
      const { problem } = unclear(`"${name}=${text}" is not a cap with a number.`);
      return {
        refused: { ...problem, next: `For example: ${typed(desk.site, "budget cost=50 calls=100 minutes=300")}.` },
      };
    }
    raised[cap] = Number(amount);
  }
  const { stop } = run.state;
  carryOut(desk, { kind: "budget", caps: raised, configured: config.budget }, input.by, DONE);
  if (stop && !run.state.stop) return { reaction: "rocket" };
  return { reaction: "+1", reply: budgetReply(desk.site, run.state, capsOf(run.state, config.budget)) };
}

export function status({ desk }: CommandContext): Response {
  const { current, thread, services, working } = desk;
  if (!current || thread.pending) return { reaction: "+1", reply: notNow(desk.site, thread, undefined).message };
  const running = statusOf(current.run.state) === "running";
  return {
    reaction: "+1",
    reply: statusComment(desk.view(current), running ? { job: services.job, progress: working?.progress } : undefined),
  };
}

export function help({ desk }: CommandContext): Response {
  return { reaction: "+1", reply: helpReply(desk.site) };
}
