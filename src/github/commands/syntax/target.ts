import { leadingCommit } from "./arguments.js";

/** A gate of the run's workflow, with all that people may call it. */
export interface NamedGate {
  id: string;
  names: readonly string[];
  /** `shown` is a gate that was put to people earlier. */
  standing: "waiting" | "shown" | "not-shown";
}

/** The gate and the commit that a command says it is about. */
export interface Target {
  gate?: string;
  commit?: string;
}

export interface TargetSyntax {
  /** `remark` is optional text, as after `/approve`. A `reason` often begins with a word like "plan" by chance. */
  text: "remark" | "reason";
  /** Whether a commit may come without a gate's name before it. */
  bareCommit: boolean;
}

const FLAG = /^(?:--|—|–)[a-z]+(?:\s+|$)/i;
const MAX_PARTS = 5;

/**
 * Reads a gate's name and a commit, in either order, from the start of a command's line. `rest` is all its other text,
 * with any flags first.
 */
export function readTarget(
  { line, text }: { line: string; text: string },
  gates: readonly NamedGate[],
  syntax: TargetSyntax,
): Target & { rest: string } {
  if (line === "") return syntax.bareCommit ? leadingCommit(text) : { rest: text };
  const target: Target = {};
  let flags = "";
  let rest = line.trim();
  for (let part = 0; part < MAX_PARTS; part++) {
    const flag = FLAG.exec(rest)?.[0];
    const named = target.gate === undefined ? findLeadingGate(rest, gates, syntax) : undefined;
    const takesCommit = target.commit === undefined && (syntax.bareCommit || target.gate !== undefined);
    const { commit, rest: afterCommit } = leadingCommit(rest);
    if (flag) {
      flags += `${flag.trim()} `;
      rest = rest.slice(flag.length);
    } else if (named) {
      target.gate = named.id;
      rest = named.rest;
    } else if (commit && takesCommit) {
      target.commit = commit;
      rest = afterCommit;
    }
  }
  return { ...target, rest: `${flags}${rest}${text.slice(line.length)}`.trim() };
}

const OPENING = /^(?:(?:the|gate) +)?([`"'“„‘*]{0,2})/i;
const CLOSING = /^[`"'”“’*]{0,2}(?: +gate\b)?/i;
const NOTHING_MORE = /^ *[.!。]*$/;
const SEPARATOR = /^ *(?::(?= |$)|：|[-–—](?= )) */;
const BEFORE_COMMIT = /^(?: +at +| *@| +)/i;
const END_OF_PHRASE = /^(?:[.,;!]+(?= )|[，。]| +(?![\p{L}\p{N} ])) */u;

/** The longest name wins, so that "Review the plan" is not taken for a gate called `review`. */
function findLeadingGate(
  line: string,
  gates: readonly NamedGate[],
  syntax: TargetSyntax,
): { id: string; rest: string } | undefined {
  const [opening = "", quote = ""] = OPENING.exec(line) ?? [];
  const [found] = gates
    .flatMap((gate) => gate.names.map((name) => ({ gate, name })))
    .filter(({ name }) => fold(line.slice(opening.length, opening.length + name.length)) === fold(name))
    .map(({ gate, name }) => ({ gate, after: line.slice(opening.length + name.length).replace(CLOSING, "") }))
    .filter(({ after }) => !/^(?:[\p{L}\p{N}_/-]|\.\S)/u.test(after))
    .sort((a, b) => a.after.length - b.after.length);
  if (!found) return undefined;
  const { id, standing } = found.gate;
  const { after } = found;
  if (NOTHING_MORE.test(after)) return { id, rest: "" };
  const next = after.replace(BEFORE_COMMIT, "");
  if (leadingCommit(next).commit) return { id, rest: next };

  const isRemark = syntax.text === "remark";
  // Nobody has a reason to give at a gate that they have never seen.
  if (!isRemark && standing === "not-shown") return undefined;
  if (FLAG.test(next)) return { id, rest: next };
  const separator = SEPARATOR.exec(after) ?? (isRemark ? END_OF_PHRASE.exec(after) : null);
  if (separator) return { id, rest: after.slice(separator[0].length) };
  if (isRemark && quote !== "") return { id, rest: after.trim() };
  // The name begins a sentence, as in "spec looks good", so the sentence is kept whole.
  return standing === "waiting" || (isRemark && standing === "shown") ? { id, rest: line } : undefined;
}

function fold(name: string): string {
  return name.toLowerCase().replace(/[_ ]/g, "-");
}
