import { Composer, type Document, type DocumentOptions, Lexer, Parser, type SchemaOptions, type YAMLError } from "yaml";
import type { Findings, SourceFile } from "./diagnostics.js";
import { MAX_FILE_BYTES } from "./project-files.js";
import { MAX_NESTING } from "./value.js";

/** Words, signs and runs of space. A step takes about 22. */
export const MAX_TOKENS = 1_000_000;

const ADVICE: Partial<Record<YAMLError["code"], string>> = {
  BLOCK_AS_IMPLICIT_KEY: 'Put the value in quotes if it holds ": ", or check the indentation.',
  MULTILINE_IMPLICIT_KEY: "Check for a missing colon or wrong indentation.",
  BAD_DQ_ESCAPE: "Double the backslash, or use single quotes.",
  TAB_AS_INDENT: "Indent with spaces.",
};

/** The one YAML document in a file. Limits are checked while it is read, so an outsize file costs little. */
export function parseYamlDocument(
  file: SourceFile,
  options: DocumentOptions & SchemaOptions & { uniqueKeys?: boolean },
  findings: Findings,
): Document.Parsed | undefined {
  const refuse = (offset: number, message: string): undefined => findings.error({ file, offset }, message);
  if (file.text.length > MAX_FILE_BYTES) return refuse(0, `The file is over the limit of ${MAX_FILE_BYTES >> 20} MiB.`);

  const parser = new Parser();
  const tokens = [];
  let count = 0;
  for (const lexeme of new Lexer().lex(file.text)) {
    for (const token of parser.next(lexeme)) tokens.push(token);
    if (parser.stack.length > MAX_NESTING) return refuse(parser.offset, TOO_DEEP);
    if (++count > MAX_TOKENS) return refuse(parser.offset, `The file is over the limit of ${MAX_TOKENS} YAML tokens.`);
  }
  tokens.push(...parser.end());

  const [document, second] = new Composer(options).compose(tokens, true, file.text.length);
  if (second) return refuse(second.range[0], "A second YAML document starts here. Keep one document in a file.");
  // PyYAML lets a comment follow a closing quote or bracket directly.
  const errors = document?.errors.filter(({ message }) => !message.startsWith("Comments must be separated")) ?? [];
  for (const { pos, message, code } of errors) refuse(pos[0], `Invalid YAML: ${message}. ${ADVICE[code] ?? ""}`.trim());
  return errors.length === 0 ? document : undefined;
}

export const TOO_DEEP = `Lists and mappings are nested beyond the limit of ${MAX_NESTING} levels.`;
