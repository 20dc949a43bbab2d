import { ProblemError, problemOf } from "../../problem.js";
import { type Expression, parseExpression, type Vars } from "./syntax.js";

/** One `{{ }}`, parsed when first needed. */
export class Block {
  private parsed?: Expression;

  /** `text` includes the braces. */
  constructor(
    readonly text: string,
    private readonly vars?: Vars,
  ) {}

  get expression(): Expression {
    this.parsed ??= this.explained(() => parseExpression(this.text.slice(2, -2), this.vars));
    return this.parsed;
  }

  /** The block on one short line, for messages. */
  get label(): string {
    const line = this.text.replace(/\s+/g, " ");
    return line.length > 100 ? `${line.slice(0, 96)}… }}` : line;
  }

  /** Names this block in any problem that the work throws. */
  explained<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      const problem = problemOf(error);
      throw new ProblemError({ ...problem, message: `In ${this.label}: ${problem.message}` });
    }
  }
}

export type Piece = string | Block;

/** Text and blocks in turn. An opener that nothing closes stays in the text. */
export function splitBlocks(source: string, vars?: Vars): Piece[] {
  const pieces: Piece[] = [];
  let done = 0;
  let quotesPair = true;
  for (let open = source.indexOf("{{"); open >= 0; open = source.indexOf("{{", done)) {
    let close: number = quotesPair ? closeOutsideQuotes(source, open + 2) : -1;
    // A stray quote makes an invalid block, so the rest need not be searched to the end again for each opener.
    quotesPair = close >= 0;
    if (close < 0) close = source.indexOf("}}", open + 2);
    if (close < 0) break;
    if (open > done) pieces.push(source.slice(done, open));
    done = close + 2;
    pieces.push(new Block(source.slice(open, done), vars));
  }
  if (done < source.length) pieces.push(source.slice(done));
  return pieces;
}

function closeOutsideQuotes(source: string, from: number): number {
  for (let at = from; at < source.length; at++) {
    const char = source.charAt(at);
    if (char === "}" && source[at + 1] === "}") return at;
    if (char === "'" || char === '"') at = source.indexOf(char, at + 1);
    if (at < 0) break;
  }
  return -1;
}

export function isBlock(piece: Piece): piece is Block {
  return typeof piece !== "string";
}

/** The block, when there is nothing else but white space. */
export function loneBlock(pieces: readonly Piece[]): Block | undefined {
  const [first, second] = pieces.filter((piece) => isBlock(piece) || piece.trim() !== "");
  return first !== undefined && second === undefined && isBlock(first) ? first : undefined;
}
