import { resolve } from "node:path";
import { optionLetter } from "../engine/answers.js";
import { approvingOption, isRejection } from "../engine/decide.js";
import type { GateRequest, Question } from "../engine/events.js";
import type { Visit } from "../engine/state.js";
import { fullLabel } from "../engine/step-keys.js";
import { hintFor } from "../github/render/hints.js";

/** What a visit waits for, with the commands that give it. */
export function describeRequest(runId: string, visit: Visit): string {
  const { request, answers } = visit;
  const label = fullLabel(visit);
  if (request?.kind === "gate") {
    const { showFile, item } = request;
    const place = item?.folder ? resolve(item.folder, showFile ?? "") : showFile;
    const file = place ? [`See ${place}`] : [];
    return [`Gate ${label}: ${request.message.trimEnd()}`, ...file, ...gateCommands(runId, request)].join("\n");
  }
  const open = [...(request?.questions.entries() ?? [])].filter(([index]) => !answers?.has(index));
  const example = open.map(([index]) => `"${index + 1}: <answer>"`).join(" ");
  const questions = open.map(([index, question]) => describeQuestion(question, index));
  return [`Step ${label} has questions.`, ...questions, `  towpath answer ${runId} ${example}`].join("\n");
}

/** Repeats how typed answers were read, so that a mistake shows before an agent builds on it. */
export function describeAnswers({ request }: Visit, answers: Record<number, string>): string {
  const questions = request?.kind === "questions" ? request.questions : [];
  const lines = Object.entries(answers).map(
    ([index, answer]) => `  ${Number(index) + 1}. ${questions[Number(index)]?.text} → ${answer}`,
  );
  return ["Understood:", ...lines].join("\n");
}

export function describeQuestion({ text, options, recommended }: Question, index: number): string {
  const choices = options.map(
    (option, at) => `   ${optionLetter(at)}. ${option}${at === recommended ? " (recommended)" : ""}`,
  );
  return [`${index + 1}. ${text}`, ...choices].join("\n");
}

function gateCommands(runId: string, gate: GateRequest): string[] {
  const { options, rework, onReject } = gate;
  const approving = approvingOption(options);
  const rejecting = options.find(isRejection);
  // There, rejecting only means revising.
  const listed = options.filter((option) => option !== rejecting || onReject !== "revise");
  const commands = listed.map((option) => {
    const { takes, does } = hintFor(gate, option);
    const hint = `${takes && ` "${takes.trim()}"`}${does ? `  # ${does}` : ""}`;
    if (option === approving) return `approve ${runId}${hint}`;
    if (option === rejecting) return `reject ${runId}`;
    return `choose ${runId} ${/^[\w-]+$/.test(option) ? option : `'${option.replaceAll("'", "'\\''")}'`}${hint}`;
  });
  if (rework !== undefined) commands.push(`revise ${runId} "<what to change>"`);
  return commands.map((command) => `  towpath ${command}`);
}
