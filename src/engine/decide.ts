import type { Problem } from "../problem.js";
import type { GateRequest, Path } from "./events.js";

/** What a person asked of a gate, in any interface's words. */
export type Intent = { verb: "approve" | "reject" | "revise" } | { verb: "choose"; option: string };

/** What that comes to at one gate: one of its options, or sending the work back. */
export type Resolution = { choice: string } | { rework: Path } | { problem: Problem };

/** `--fresh` before a request asks for a new session. Phones turn the two hyphens into a dash. */
export function freshIn(text: string): { fresh?: true; rest: string } {
  const flag = /^(--|—|–)fresh\b\s*/i.exec(text);
  return flag ? { fresh: true, rest: text.slice(flag[0].length) } : { rest: text };
}

export function isRejection(choice: string): boolean {
  return /^(reject|abort)$/i.test(choice);
}

/** The option as its author spelled it. */
export function optionNamed(options: readonly string[], name: string): string | undefined {
  const wanted = name.trim().toLowerCase();
  return options.find((option) => option.toLowerCase() === wanted);
}

export function resolveIntent(gate: GateRequest, intent: Intent, text: string): Resolution {
  const choice = optionFor(gate.options, intent);
  const sendsBack = choice === undefined ? intent.verb === "revise" : isRejection(choice) && gate.onReject === "revise";
  if (sendsBack) return sendBack(gate, text);
  if (choice !== undefined) return { choice };
  const asked = intent.verb === "choose" ? intent.option : intent.verb;
  const message = `This gate has no option "${asked}".`;
  return { problem: { code: "gate.no-such-option", message, next: `Choose one of: ${gate.options.join(", ")}.` } };
}

/** The option that `approve` picks: one of that name, else the only one that neither rejects nor revises. */
export function approvingOption(options: readonly string[]): string | undefined {
  const passing = options.filter((option) => !isRejection(option) && option.toLowerCase() !== "revise");
  return optionNamed(options, "approve") ?? (passing.length === 1 ? passing[0] : undefined);
}

function optionFor(options: readonly string[], intent: Intent): string | undefined {
  if (intent.verb === "choose") return optionNamed(options, intent.option);
  if (intent.verb === "approve") return approvingOption(options);
  return optionNamed(options, intent.verb) ?? (intent.verb === "reject" ? options.find(isRejection) : undefined);
}

export function sendBack(gate: GateRequest, text: string): Exclude<Resolution, { choice: string }> {
  if (gate.rework === undefined) {
    const message = "No agent step comes before this gate, so there is nothing to revise.";
    return {
      problem: { code: "gate.nothing-to-revise", message, next: "Change the files yourself, or decide the gate." },
    };
  }
  if (text.trim() !== "") return { rework: gate.rework };
  const message = "The agent needs to know what to change.";
  return {
    problem: { code: "gate.reason-missing", message, next: "Send the command again with your reason after it." },
  };
}
