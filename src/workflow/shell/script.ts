import { ProblemError } from "../../problem.js";
import { type Block, isBlock, type Piece, splitBlocks } from "../expressions/blocks.js";
import type { Vars } from "../expressions/syntax.js";
import { evaluateBlock } from "../expressions/template.js";
import { type Inputs, isTrusted } from "../expressions/trust.js";
import { renderValue } from "../render.js";
import type { Scope, Script } from "../scope.js";
import { type Hazard, UNKNOWN } from "./hazards.js";
import { findValuePositions, type ValuePosition } from "./places.js";
import { bindVariables } from "./variables.js";

interface Bound {
  block: Block;
  text: string;
  trusted: boolean;
}

/** Text that means the same to a shell wherever it stands, except that it could end a here-document. */
const PLAIN = /^[\w./:@%+,~-]*$/;

export class ShellScript implements Script {
  private pieces?: Piece[];
  /** A fan-out or loop binds the same script many times. */
  private last?: { marked: string; places: Map<number, ValuePosition> };

  constructor(
    readonly source: string,
    private readonly inputs: Inputs,
    private readonly vars?: Vars,
  ) {}

  bind(scope: Scope): string {
    if (!this.source.includes("{{")) return this.source;
    this.pieces ??= splitBlocks(this.source, this.vars);
    let parts = this.pieces.map((piece) => (isBlock(piece) ? this.evaluate(piece, scope) : piece));
    if (!this.source.includes("<<"))
      parts = parts.map((part) => (isBound(part) && part.trusted && PLAIN.test(part.text) ? part.text : part));

    // Spliced code changes what the rest of the script means, so the places are found again after it.
    while (parts.some(isBound)) {
      const sign = unusedSign(parts);
      const markers = new RegExp(`${sign}(\\d+)${sign}`, "g");
      const marked = parts.map((part, index) => (isBound(part) ? sign + index + sign : part)).join("");
      if (this.last?.marked !== marked) this.last = { marked, places: findValuePositions(marked, markers) };
      const { places } = this.last;
      const hazardsAt = (index: number): Hazard[] => places.get(index)?.hazards ?? [UNKNOWN];
      const spliced = parts.map((part, index) =>
        isBound(part) && part.trusted && hazardsAt(index).some(({ splice }) => splice) ? part.text : part,
      );
      if (spliced.every((part, index) => part === parts[index])) {
        const values = new Map<number, string>();
        for (const [index, part] of parts.entries())
          if (isBound(part)) values.set(index, asData(part, hazardsAt(index)));
        return bindVariables(marked, markers, places, values);
      }
      parts = spliced;
    }
    return parts.join("");
  }

  private evaluate(block: Block, scope: Scope): Bound {
    const value = evaluateBlock(block, scope);
    const text = renderValue(value);
    if (!text.includes("\0")) return { block, text, trusted: isTrusted(block.expression, scope, this.inputs, value) };
    throw new ProblemError({
      code: "shell.binary-value",
      message: `${block.label} holds a NUL character, which a shell cannot hold.`,
      next: "Pass the data in a file, or encode it with `to_json`.",
    });
  }
}

function isBound(part: string | Bound): part is Bound {
  return typeof part !== "string";
}

/** A private-use character, which no shell rule touches, that the script does not hold. */
function unusedSign(parts: readonly (string | Bound)[]): string {
  const text = parts.filter((part) => !isBound(part)).join("");
  let point = 0xe000;
  while (text.includes(String.fromCodePoint(point))) point++;
  return String.fromCodePoint(point);
}

function asData({ block, text, trusted }: Bound, hazards: readonly Hazard[]): string {
  const hazard = trusted ? undefined : hazards.find(({ harmless }) => !harmless?.(text));
  if (!hazard) return text;
  throw new ProblemError({
    code: "shell.untrusted-code",
    message: `${block.label} holds text from an issue, a comment or a step's output, and here it would become ${hazard.what}.`,
    next: hazard.advice.replaceAll("{{ … }}", () => block.label),
  });
}
