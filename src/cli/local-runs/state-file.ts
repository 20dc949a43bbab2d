import { closeSync, openSync, statSync, writeSync } from "node:fs";
import { replaceFile } from "../../runtime/journal/folder-files.js";

const HEAD = '{\n  "step_results": {';

interface Span {
  at: number;
  bytes: number;
}

/**
 * `state.json`, kept current at a cost that does not grow with the run. Results are appended in place, and only the
 * few fields after them are written again. A result that a later one replaces is overwritten with spaces.
 */
export class StateFile {
  private spans = new Map<string, Span>();
  /** Where the last result ends, and where the file does. */
  private end = 0;
  private size = -1;
  /** Whether replaced results have left blank space. */
  hasGaps = false;

  constructor(private readonly path: string) {}

  /** False when the file is not as it was left: not yet written, or changed by a step. */
  isIntact(): boolean {
    return statSync(this.path, { throwIfNoEntry: false })?.size === this.size;
  }

  /** Each result is JSON text. */
  rewrite(results: Iterable<[string, string]>, fields: object): void {
    this.spans = new Map();
    this.end = HEAD.length;
    this.hasGaps = false;
    const text = `${HEAD}${this.place(results)}${tail(fields)}`;
    replaceFile(this.path, text);
    this.size = Buffer.byteLength(text);
  }

  update(results: readonly [string, string][], fields: object): void {
    const replaced = results.flatMap(([key]) => this.spans.get(key) ?? []);
    const from = this.end;
    const text = `${this.place(results)}${tail(fields)}`;
    const end = from + Buffer.byteLength(text);
    const descriptor = openSync(this.path, "r+");
    try {
      const bytes = Buffer.from(text + " ".repeat(Math.max(0, this.size - end)));
      // On a full disk, the first write is cut short without an error.
      for (let done = 0; done < bytes.length; ) done += writeSync(descriptor, bytes, done, undefined, from + done);
      // The extra byte is the comma after it.
      for (const { at, bytes } of replaced) writeSync(descriptor, " ".repeat(bytes + 1), at);
    } finally {
      closeSync(descriptor);
    }
    this.size = Math.max(this.size, end);
    this.hasGaps ||= replaced.length > 0;
  }

  private place(results: Iterable<[string, string]>): string {
    let text = "";
    for (const [key, json] of results) {
      const comma = this.spans.size > 0 ? "," : "";
      const entry = `\n    ${JSON.stringify(key)}: ${json}`;
      const span = { at: this.end + comma.length, bytes: Buffer.byteLength(entry) };
      this.spans.set(key, span);
      this.end = span.at + span.bytes;
      text += comma + entry;
    }
    return text;
  }
}

function tail(fields: object): string {
  return `\n  },${JSON.stringify(fields, null, 2).slice(1)}\n`;
}
