import type { Problem } from "../problem.js";
import type { ProjectFiles } from "./project-files.js";
import type { Mapping, Value } from "./value.js";

export interface Diagnostic {
  file: string;
  line: number;
  column: number;
  message: string;
}

export interface SourceFile {
  /** For messages. */
  name: string;
  text: string;
  /** The files beside it. */
  folder?: ProjectFiles;
}

export interface Position {
  file: SourceFile;
  offset: number;
}

export type Container = Mapping | readonly Value[];

export interface Origin extends Position {
  /** For each entry in turn: its key or index, the key's offset and the value's offset. Flat, to stay small. */
  entries: (string | number)[];
  /** Entries that were read in from other files. */
  elsewhere?: Partial<Record<string | number, Position>>;
}

/** Where each parsed list and mapping was written. Keyed by identity, so a step keeps its file through an overlay. */
export const origins = new WeakMap<Container, Origin>();

const NOWHERE: Origin = { file: { name: "workflow", text: "" }, offset: 0, entries: [] };

/** The position of a container, or of one of its entries. */
export function positionOf(container: Container, key?: string | number, part: "key" | "value" = "value"): Position {
  const { file, offset, entries, elsewhere } = origins.get(container) ?? NOWHERE;
  const included = key === undefined ? undefined : elsewhere?.[key];
  if (included) return included;
  return {
    file,
    // Searched for only when a message is kept, or a mapping with thousands of faults would take quadratic time.
    get offset(): number {
      let at = typeof key === "number" ? key * 3 : entries.length - 3;
      while (at >= 0 && entries[at] !== key) at -= 3;
      return at < 0 ? offset : (entries[at + (part === "key" ? 1 : 2)] as number);
    },
  };
}

/** A file with more faults than this is not one that a person wrote, and listing them would be slow. */
export const MAX_FINDINGS = 200;

/** The errors and warnings met while reading some files. */
export class Findings {
  readonly errors: Diagnostic[] = [];
  readonly warnings: Diagnostic[] = [];
  private readonly seen = new Set<string>();

  get full(): boolean {
    return this.errors.length >= MAX_FINDINGS;
  }

  /** `fault` is the message without its subject. A line that several steps share gets one message for each fault. */
  error(at: Position, message: string, fault = message): undefined {
    if (!this.full && this.isNew(at, fault)) this.errors.push(diagnosticAt(at, message));
  }

  warn(at: Position, message: string, fault = message): void {
    if (this.warnings.length < MAX_FINDINGS && this.isNew(at, fault)) this.warnings.push(diagnosticAt(at, message));
  }

  private isNew({ file, offset }: Position, fault: string): boolean {
    const key = `${file.name}:${offset}:${fault}`;
    if (this.seen.has(key)) return false;
    this.seen.add(key);
    return true;
  }

  adopt(other: Findings): void {
    this.errors.push(...other.errors.slice(0, MAX_FINDINGS - this.errors.length));
    this.warnings.push(...other.warnings.slice(0, MAX_FINDINGS - this.warnings.length));
  }

  /** The errors as one problem. */
  refusal(code: string, subject: string): { problem: Problem; diagnostics: Diagnostic[] } {
    const diagnostics = inOrder(this.errors);
    const count = diagnostics.length;
    const amount = count === 1 ? "an error" : `${this.full ? "at least " : ""}${count} errors`;
    const next = `Correct ${count === 1 ? "the line" : "the lines"} named.`;
    const detail = diagnostics.map(formatDiagnostic).join("\n");
    return { problem: { code, message: `${subject} has ${amount}.`, next, detail }, diagnostics };
  }
}

export function formatDiagnostic({ file, line, column, message }: Diagnostic): string {
  return `${file}:${line}:${column}: ${message}`;
}

/** By file and line, without the repeats that an alias brings. */
export function inOrder(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  const files = diagnostics.map(({ file }) => file);
  return [...new Map(diagnostics.map((each) => [formatDiagnostic(each), each])).values()].sort(
    (a, b) => files.indexOf(a.file) - files.indexOf(b.file) || a.line - b.line || a.column - b.column,
  );
}

function diagnosticAt({ file: { name, text }, offset }: Position, message: string): Diagnostic {
  let line = 1;
  let start = 0;
  for (let end = text.indexOf("\n"); end >= 0 && end < offset; end = text.indexOf("\n", start)) {
    line++;
    start = end + 1;
  }
  return { file: name, line, column: offset - start + 1, message };
}

/** Text with the differences that editors add taken out. */
export function sourceFile(name: string, text: string, folder?: ProjectFiles): SourceFile {
  return { name, text: text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n"), folder };
}
