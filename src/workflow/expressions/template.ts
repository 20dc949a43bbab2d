import { renderValue } from "../render.js";
import type { Scope, Template, WriteBlock } from "../scope.js";
import { isList, isMapping, type Value } from "../value.js";
import { type Block, isBlock, loneBlock, type Piece, splitBlocks } from "./blocks.js";
import { evaluate, referencesOf } from "./evaluate.js";
import { truthy } from "./operators.js";
import type { Vars } from "./syntax.js";
import { type Inputs, isTrusted } from "./trust.js";

export function evaluateBlock(block: Block, scope: Scope): Value {
  const { expression } = block;
  return block.explained(() => evaluate(expression, scope));
}

function joinPieces(pieces: readonly Piece[], scope: Scope, write: WriteBlock): string {
  return pieces
    .map((piece) => (isBlock(piece) ? write(evaluateBlock(piece, scope), piece.expression) : piece))
    .join("");
}

export class ValueTemplate implements Template {
  private split?: Map<string, Piece[]>;

  /** `deep`: strings inside lists and mappings are evaluated too. */
  constructor(
    readonly source: Value,
    private readonly inputs: Inputs,
    private readonly deep = false,
    private readonly vars?: Vars,
  ) {}

  get inputName(): string | undefined {
    const node = typeof this.source === "string" ? loneBlock(this.pieces(this.source))?.expression : undefined;
    if (node?.kind !== "select" || node.from.kind !== "root" || node.keys.length > 1) return undefined;
    return node.from.name === "inputs" ? referencesOf(node)[0]?.name : undefined;
  }

  /** Every block that evaluation reads. */
  blocks(value = this.source): Block[] {
    if (typeof value === "string") return value.includes("{{") ? this.pieces(value).filter(isBlock) : [];
    if (!this.deep || (!isList(value) && !isMapping(value))) return [];
    return [...value.values()].flatMap((item) => this.blocks(item));
  }

  evaluate(scope: Scope, value = this.source): Value {
    if (typeof value === "string" && value.includes("{{")) {
      const pieces = this.pieces(value);
      const lone = loneBlock(pieces);
      if (lone) return evaluateBlock(lone, scope);
      return joinPieces(pieces, scope, renderValue);
    }
    if (!this.deep) return value;
    if (isList(value)) return value.map((item) => this.evaluate(scope, item));
    return isMapping(value) ? new Map([...value].map(([key, item]) => [key, this.evaluate(scope, item)])) : value;
  }

  render(scope: Scope, write?: WriteBlock): string {
    if (write && typeof this.source === "string") return joinPieces(this.pieces(this.source), scope, write);
    return renderValue(this.evaluate(scope));
  }

  test(scope: Scope): boolean {
    const value = this.evaluate(scope);
    return truthy(value) && !(typeof value === "string" && value.trim().toLowerCase() === "false");
  }

  trusted(scope: Scope): boolean {
    return this.blocks().every((block) => isTrusted(block.expression, scope, this.inputs, evaluateBlock(block, scope)));
  }

  private pieces(text: string): Piece[] {
    this.split ??= new Map();
    const pieces = this.split.get(text) ?? splitBlocks(text, this.vars);
    this.split.set(text, pieces);
    return pieces;
  }
}
