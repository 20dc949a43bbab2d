import {
  Composer,
  type Document,
  type DocumentOptions,
  Lexer,
  Parser,
  type SchemaOptions,
  visit,
  type YAMLError,
} from "yaml";
import { Findings, type SourceFile } from "./diagnostics.js";
import { MAX_FILE_BYTES } from "./project-files.js";
import { MAX_NESTING } from "./value.js";

/** Words, signs and runs of space. A step takes about 22. */
const MAX_TOKENS = 1_000_000;

export const TOO_DEEP = `Lists and mappings are nested beyond the limit of ${MAX_NESTING} levels.`;

const ADVICE: Partial<Record<YAMLError["code"], string>> = {
  BLOCK_AS_IMPLICIT_KEY: 'Put the value in quotes if it holds ": ", or check the indentation.',
  MULTILINE_IMPLICIT_KEY: "Check for a missing colon or wrong indentation.",
  BAD_DQ_ESCAPE: "Double the backslash, or use single quotes.",
  BAD_ALIAS: 'Quote text that starts with "*".',
  UNEXPECTED_TOKEN: "Check the indentation, and quote a value that starts with a bracket, a brace or a quote.",
};

type Options = DocumentOptions & SchemaOptions & { uniqueKeys?: boolean };

/** The one YAML document in a file. Limits are checked while it is read, so an outsize file costs little. */
export function parseYamlDocument(file: SourceFile, options: Options, findings: Findings): Document.Parsed | undefined {
  const parsed = parse(file, options, new Lexer(), findings);
  if (!parsed) return undefined;
  const errors = errorsOf(parsed);
  if (errors.length === 0) return parsed;
  // The strict reading goes first because it does not let an unclosed quote or bracket swallow later steps.
  const lenient = errors.some(isCutShort) ? parse(file, options, anyIndentLexer(), new Findings()) : undefined;
  if (lenient && errorsOf(lenient).length === 0) return lenient;
  // After a syntax error the parser has lost its place, and what it says about later lines misleads.
  const suspects = [...errors, ...parsed.warnings.filter(({ code }) => code === "BAD_ALIAS")];
  const [first] = suspects.sort((a, b) => a.pos[0] - b.pos[0]);
  const pasted = first && pastedFault(file.text, first.pos);
  if (pasted) return findings.error({ file, offset: pasted.offset }, `Invalid YAML: ${pasted.message}`);
  for (const { pos, message, code } of suspects.filter((each) => each === first || STANDS_ALONE.includes(each.code))) {
    findings.error(
      { file, offset: code === "MISSING_CHAR" ? openingQuote(parsed, pos[0]) : pos[0] },
      `Invalid YAML: ${message}. ${ADVICE[code] ?? ""}`.trim(),
    );
  }
  return undefined;
}

const STANDS_ALONE: YAMLError["code"][] = ["DUPLICATE_KEY", "BAD_DQ_ESCAPE", "BLOCK_AS_IMPLICIT_KEY"];

function parse(file: SourceFile, options: Options, lexer: Lexer, findings: Findings): Document.Parsed | undefined {
  const refuse = (offset: number, message: string): undefined => findings.error({ file, offset }, message);
  if (file.text.length > MAX_FILE_BYTES) return refuse(0, `The file is over the limit of ${MAX_FILE_BYTES >> 20} MiB.`);
  const parser = new Parser();
  const tokens = [];
  let count = 0;
  for (const lexeme of lexer.lex(file.text)) {
    for (const token of parser.next(lexeme)) tokens.push(token);
    if (parser.stack.length > MAX_NESTING) return refuse(parser.offset, TOO_DEEP);
    if (++count > MAX_TOKENS) return refuse(parser.offset, `The file is over the limit of ${MAX_TOKENS} YAML tokens.`);
  }
  tokens.push(...parser.end());
  const [document, second] = new Composer(options).compose(tokens, true, file.text.length);
  if (second) return refuse(second.range[0], "A second YAML document starts here. Keep one document in a file.");
  return document;
}

/** PyYAML lets a comment follow a closing quote or bracket directly. An unquoted `@name` can only be text. */
function errorsOf({ errors }: Document.Parsed): YAMLError[] {
  return errors.filter(({ message }) => !/^Comments must be separated|reserved character @/.test(message));
}

/** Slips that are hard to see, and that the parser reports as something else. */
const PASTED: [RegExp, string][] = [
  [/^```/m, "this line is a Markdown code fence. Remove it, and the one that closes it."],
  [/^\t/m, "this line is indented with a tab. Indent with spaces."],
  [/(?<=^|[ :-])[\u00a0\u3000]/m, "this is a no-break or wide space. Type an ordinary one."],
];

/** Looks on the error's lines and the one after. */
function pastedFault(text: string, [start, end]: [number, number]): { offset: number; message: string } | undefined {
  const from = text.lastIndexOf("\n", start - 1) + 1;
  const lines = text.slice(from, end) + text.slice(end).split("\n", 2).join("\n");
  const found = PASTED.find(([pattern]) => pattern.test(lines));
  return found && { offset: from + lines.search(found[0]), message: found[1] };
}

/** An unclosed quote is reported where its text runs out, which may be the end of the file. */
function openingQuote(document: Document.Parsed, end: number): number {
  let start = end;
  visit(document, {
    Scalar: (_, { type, range }) => {
      if (type?.startsWith("QUOTE") && range?.[1] === end) start = range[0];
    },
  });
  return start;
}

function isCutShort({ code }: YAMLError): boolean {
  return code === "MISSING_CHAR" || code === "BAD_INDENT";
}

type Lexing = () => Generator<string, unknown>;

/**
 * PyYAML takes the further lines of a quoted text or a `[ ]` list at any indentation, and files written for Spec Kit
 * rely on it. The `yaml` package has no option for that, so this reaches into its lexer; a test pins the behaviour.
 */
function anyIndentLexer(): Lexer {
  const lexer = new Lexer();
  const inside = lexer as unknown as { indentNext: number; parseQuotedScalar: Lexing; parseFlowCollection: Lexing };
  for (const method of ["parseQuotedScalar", "parseFlowCollection"] as const) {
    const strict = inside[method].bind(lexer);
    inside[method] = function* () {
      const { indentNext } = inside;
      inside.indentNext = 0;
      const next = yield* strict();
      inside.indentNext = indentNext;
      return next;
    };
  }
  return lexer;
}
