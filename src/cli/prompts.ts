import { createReadStream } from "node:fs";
import { resolve as pathFrom } from "node:path";
import { eventFor, type Intent, optionNamed, type Resolution } from "../engine/decide.js";
import type { GateRequest, Path, Question } from "../engine/events.js";
import type { LaterEvent, Visit } from "../engine/state.js";
import { parseAnswers } from "../github/commands/syntax/answers.js";
import { hintFor } from "../github/render/hints.js";
import { ask } from "./ask.js";
import type { CliContext } from "./context.js";
import { personAt } from "./decisions.js";
import { describeQuestion } from "./show-request.js";
import { indent, tell } from "./terminal.js";

const SHOWN_LINES = 200;
const SHOWN_BYTES = 256 * 1024;

type Resolve = (intent: Intent, text: string) => Resolution;

/** Asks the person at the terminal for what a visit waits for. Undefined when they leave it open. */
export async function promptFor(
  visit: Visit,
  resolve: Resolve,
  cli: CliContext,
  signal: AbortSignal,
): Promise<LaterEvent | undefined> {
  const { request, path } = visit;
  if (request?.kind === "gate") return promptGate(path, request, resolve, cli, signal);
  const answers: Record<number, string> = {};
  for (const [index, question] of request?.questions.entries() ?? []) {
    if (visit.answers?.has(index)) continue;
    const answer = await promptQuestion(question, index, signal);
    if (answer === undefined) break;
    answers[index] = answer;
  }
  return Object.keys(answers).length === 0 ? undefined : { type: "answered", path, answers, by: personAt(cli) };
}

async function promptGate(
  path: Path,
  gate: GateRequest,
  resolve: Resolve,
  cli: CliContext,
  signal: AbortSignal,
): Promise<LaterEvent | undefined> {
  const canRevise = gate.rework !== undefined && optionNamed(gate.options, "revise") === undefined;
  const options = canRevise ? [...gate.options, "revise"] : gate.options;
  tell(`\n${gate.message.trimEnd()}`);
  if (gate.showFile) tell(`\n${gate.showFile}:\n${indent(await excerpt(pathFrom(cli.root, gate.showFile)), "  │ ")}\n`);
  for (const [index, option] of options.entries()) {
    const { takes, does } = hintFor(gate, option);
    tell(`  [${index + 1}] ${option}${takes}${does ? `: ${does}` : ""}`);
  }
  for (;;) {
    const typed = await ask(`Choose 1-${options.length}, or Ctrl-D to decide later:`, signal);
    if (typed === undefined) return undefined;
    // Words after the choice go with it, as in `tick 1 3`.
    const [, first = "", remark] = optionNamed(options, typed)
      ? [typed, typed]
      : (/^\s*(\S*)\s*(.*)$/.exec(typed) ?? []);
    const option = optionNamed(options, first) ?? options[Number(first) - 1];
    if (option === undefined) continue;
    const intent: Intent = canRevise && option === "revise" ? { verb: "revise" } : { verb: "choose", option };
    let text = remark || undefined;
    let resolution = resolve(intent, text ?? "");
    if ("problem" in resolution && resolution.problem.code === "gate.reason-missing") {
      text = await ask("What should change?", signal);
      if (!text) continue;
      resolution = resolve(intent, text);
    }
    if (!("problem" in resolution)) return eventFor(path, resolution, { by: [personAt(cli)], via: "person", text });
    tell(resolution.problem.message);
  }
}

async function promptQuestion(question: Question, index: number, signal: AbortSignal): Promise<string | undefined> {
  tell(`\n${describeQuestion(question, index)}`);
  for (;;) {
    const typed = await ask(question.options.length > 0 ? "A letter, or your own answer:" : "Your answer:", signal);
    if (typed === undefined) return undefined;
    const parsed = parseAnswers(`1: ${typed}`, [question]);
    if (!("problem" in parsed)) return parsed.answers[0];
    tell(parsed.problem.message);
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
