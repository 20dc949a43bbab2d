import { createReadStream } from "node:fs";
import { resolve as pathFrom } from "node:path";
import { readAnswer } from "../engine/answers.js";
import { type PlanResult, planCommand } from "../engine/commands.js";
import { type Intent, optionNamed } from "../engine/decide.js";
import type { GateRequest, Question } from "../engine/events.js";
import { awaited, type LaterEvent, type RunState } from "../engine/state.js";
import { hintFor } from "../github/render/hints.js";
import type { Workflow } from "../workflow/model.js";
import { ask } from "./ask.js";
import type { CliContext } from "./context.js";
import { personAt } from "./decisions.js";
import { describeQuestion } from "./show-request.js";
import { indent, tell } from "./terminal.js";

const SHOWN_LINES = 200;
const SHOWN_BYTES = 256 * 1024;

type Decide = (intent: Intent, text: string) => PlanResult;

/** Asks the person at the terminal for what the run waits for. There are no events when they leave it open. */
export async function promptFor(
  state: RunState,
  workflow: Workflow,
  cli: CliContext,
  signal: AbortSignal,
): Promise<LaterEvent[]> {
  const visit = awaited(state);
  if (!visit) return [];
  const { request, path } = visit;
  const by = personAt(cli);
  const decide: Decide = (intent, text) => planCommand(state, workflow, { kind: "decide", intent, text }, { by: [by] });
  if (request.kind === "gate") return promptGate(request, decide, cli, signal);
  const answers: Record<number, string> = {};
  for (const [index, question] of request.questions.entries()) {
    if (visit.answers?.has(index)) continue;
    const answer = await promptQuestion(question, index, signal);
    if (answer === undefined) break;
    answers[index] = answer;
  }
  return Object.keys(answers).length === 0 ? [] : [{ type: "answered", path, answers, by }];
}

async function promptGate(
  gate: GateRequest,
  decide: Decide,
  cli: CliContext,
  signal: AbortSignal,
): Promise<LaterEvent[]> {
  const canRevise = gate.rework !== undefined && optionNamed(gate.options, "revise") === undefined;
  const options = canRevise ? [...gate.options, "revise"] : gate.options;
  tell(`\n${gate.message.trimEnd()}`);
  if (gate.showFile)
    tell(
      `\n${gate.showFile}:\n${indent(await excerpt(pathFrom(gate.item?.folder ?? cli.root, gate.showFile)), "  │ ")}\n`,
    );
  for (const [index, option] of options.entries()) {
    const { takes, does } = hintFor(gate, option);
    tell(`  [${index + 1}] ${option}${takes}${does ? `: ${does}` : ""}`);
  }
  for (;;) {
    const typed = await ask(`Choose 1-${options.length}, or Ctrl-D to decide later:`, signal);
    if (typed === undefined) return [];
    // Words after the choice go with it, as in `tick 1 3`.
    const [, first = "", remark] = optionNamed(options, typed)
      ? [typed, typed]
      : (/^\s*(\S*)\s*(.*)$/.exec(typed) ?? []);
    const option = optionNamed(options, first) ?? options[Number(first) - 1];
    if (option === undefined) continue;
    const intent: Intent = canRevise && option === "revise" ? { verb: "revise" } : { verb: "choose", option };
    let plan = decide(intent, remark ?? "");
    if (plan && "problem" in plan && plan.problem.code === "gate.reason-missing") {
      const text = await ask("What should change?", signal);
      if (!text) continue;
      plan = decide(intent, text);
    }
    if (!plan || "events" in plan) return plan?.events ?? [];
    tell(plan.problem.message);
  }
}

async function promptQuestion(question: Question, index: number, signal: AbortSignal): Promise<string | undefined> {
  tell(`\n${describeQuestion(question, index)}`);
  for (;;) {
    const typed = await ask(question.options.length > 0 ? "A letter, or your own answer:" : "Your answer:", signal);
    if (typed === undefined) return undefined;
    const answer = readAnswer({ index, text: typed }, question);
    if (typeof answer === "string") return answer;
    tell(answer.message);
  }
}

async function excerpt(file: string): Promise<string> {
  try {
    const bytes = Buffer.concat(await createReadStream(file, { end: SHOWN_BYTES }).toArray());
    const lines = bytes.toString().trimEnd().split("\n");
    const cut = lines.length > SHOWN_LINES || bytes.length > SHOWN_BYTES;
    return [...lines.slice(0, SHOWN_LINES), ...(cut ? ["(the rest is in the file)"] : [])].join("\n");
  } catch (error) {
    return `(could not be read: ${(error as NodeJS.ErrnoException).code})`;
  }
}
