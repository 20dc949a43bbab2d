import { FORMAT, type RunEvent, type Stamped } from "../../engine/events.js";
import { type Journal, Run } from "../../engine/run.js";
import { ProblemError } from "../../problem.js";
import type { Files } from "./files.js";

/** GitHub advises objects under 1 MB; a small segment also keeps each push small. */
const SEGMENT_BYTES = 256 * 1024;
/** Any part of an event past this size gets a file of its own, which is read only when it is needed. */
const INLINE_BYTES = 4096;

type Fields = Record<string, unknown>;

/** Events as JSON lines in numbered segments: `<folder>/0.jsonl`, `1.jsonl`, and so on. */
export class FileJournal<Event extends { type: string }> implements Journal<Event> {
  private segment = 0;
  private bytes = 0;
  private length = 0;

  constructor(
    private readonly files: Files,
    private readonly folder: string,
    private readonly now: () => Date,
  ) {}

  /** Must be read to its end before anything is appended to a journal that already has events. */
  *read(): Generator<Stamped<Event>> {
    this.length = 0;
    for (const [segment, text] of this.segments()) {
      const lines = text.split("\n");
      // A process killed in mid-write leaves a last line with no end. It never counted; later events start a new segment.
      const torn = lines.pop() !== "";
      this.segment = segment;
      this.bytes = torn ? SEGMENT_BYTES : Buffer.byteLength(text);
      for (const line of lines) {
        const { n, ...event } = JSON.parse(line) as Fields;
        if (n !== ++this.length) throw new Error(`event ${this.length} is missing from ${this.folder}`);
        yield this.link(event) as Stamped<Event>;
      }
    }
  }

  /** Safe beside a writer: a segment that is not full may grow until the next one exists. */
  private *segments(): Generator<[number, string]> {
    const read = (segment: number): string | undefined => this.files.read(`${this.folder}/${segment}.jsonl`);
    for (let segment = 0; ; segment++) {
      const text = read(segment);
      if (text === undefined) return;
      const full = text.endsWith("\n") && Buffer.byteLength(text) >= SEGMENT_BYTES;
      const last = !full && read(segment + 1) === undefined;
      yield [segment, full || last ? text : (read(segment) ?? text)];
      if (last) return;
    }
  }

  append<Given extends Event>(event: Given): Stamped<Given> {
    const n = ++this.length;
    const stored = this.shelve({ at: this.now().toISOString(), ...event }, String(n));
    const line = `${JSON.stringify({ n, ...stored })}\n`;
    if (this.bytes >= SEGMENT_BYTES) {
      this.segment += 1;
      this.bytes = 0;
    }
    this.files.append(`${this.folder}/${this.segment}.jsonl`, line);
    this.bytes += Buffer.byteLength(line);
    return this.link(stored) as Stamped<Given>;
  }

  /** Moves large fields, of the event or of its result, to files that `$files` names. */
  private shelve(fields: Fields, name: string): Fields {
    const kept: Fields = {};
    const shelved: Record<string, string> = {};
    for (const [key, value] of Object.entries(fields)) {
      const text = key === "result" ? "" : (JSON.stringify(value) ?? "");
      if (text.length > INLINE_BYTES) {
        // A thousand events a folder keeps each under GitHub's advice of 3,000 entries.
        shelved[key] = `parts/${Math.floor(this.length / 1000)}/${name}-${key}.json`;
        kept.$files = shelved;
        this.files.write(`${this.folder}/${shelved[key]}`, text);
      } else {
        kept[key] = key === "result" ? this.shelve(value as Fields, name) : value;
      }
    }
    return kept;
  }

  private link({ $files, ...fields }: Fields): Fields {
    if (fields.result) fields.result = this.link(fields.result as Fields);
    if (!$files) return fields;
    Object.defineProperty(fields, "$files", { value: $files });
    for (const [key, name] of Object.entries($files as Record<string, string>)) {
      const get = (): unknown => readStored(() => JSON.parse(this.files.read(`${this.folder}/${name}`) ?? ""));
      Object.defineProperty(fields, key, { get, enumerable: true });
    }
    return fields;
  }
}

/** The file, within the journal's folder, that holds a large field of a stored event or result. */
export function shelvedAt(stored: object, key: string): string | undefined {
  return (stored as { $files?: Record<string, string> }).$files?.[key];
}

/** Opens a stored run, refusing one that is damaged or from a newer format. Nothing is written. */
export function openRun(journal: Journal<RunEvent>): Run | undefined {
  return readStored(() => {
    const [first] = journal.read();
    if (first?.type === "started") checkFormat(first.format);
    return Run.open(journal);
  });
}

export function checkFormat(format: number): void {
  if (!Number.isInteger(format)) throw new Error("it names no format version");
  if (format <= FORMAT) return;
  throw new ProblemError({
    code: "state.newer",
    message: `This run was saved in format ${format}, and this Towpath reads up to format ${FORMAT}. It was left untouched.`,
    next: "Upgrade Towpath.",
  });
}

export function readStored<T>(read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (error instanceof ProblemError) throw error;
    throw new ProblemError({
      code: "state.damaged",
      message: "The saved run is damaged. It was left untouched.",
      next: "Restore its last good version, or delete it and start a new run.",
      detail: error instanceof Error ? error.message : String(error),
    });
  }
}
