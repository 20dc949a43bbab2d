import { safeParse } from "valibot";
import { FORMAT, type RunEvent, type Stamped } from "../../engine/events.js";
import { type Journal, Run } from "../../engine/run.js";
import type { Schema } from "../../engine/schema.js";
import { ProblemError } from "../../problem.js";
import type { Files } from "./files.js";
import { migrateRunEvent } from "./migrate.js";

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
    private readonly schema: Schema<Event>,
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
        // A newer format may have events of any shape, so its number is read before the schema is applied.
        if (n === 1) checkFormat(event.format);
        const check = (fields: Fields): void => this.check(fields, n as number);
        check(event);
        yield this.link(event, check) as Stamped<Event>;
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
    const stamped = { at: this.now().toISOString(), ...event };
    // An event that could not be read again would leave the whole run unreadable.
    this.check(stamped, this.length + 1);
    const n = this.length + 1;
    const stored = this.shelve(stamped, n);
    const line = `${JSON.stringify({ n, ...stored })}\n`;
    if (this.bytes >= SEGMENT_BYTES) {
      this.segment += 1;
      this.bytes = 0;
    }
    const file = `${this.folder}/${this.segment}.jsonl`;
    try {
      this.files.append(file, line);
    } catch (error) {
      // A full disk may have taken part of the line. No later event may be joined to that.
      if (/[^\n]$/.test(this.files.read(file) ?? "")) this.bytes = SEGMENT_BYTES;
      throw error;
    }
    this.length = n;
    this.bytes += Buffer.byteLength(line);
    return this.link(stored, () => {}) as Stamped<Given>;
  }

  /** Moves large fields, of the event or of its result, to files that `$files` names. */
  private shelve(fields: Fields, n: number): Fields {
    const kept: Fields = {};
    const shelved: Record<string, string> = {};
    for (const [key, value] of Object.entries(fields)) {
      const text = key === "result" ? "" : (JSON.stringify(value) ?? "");
      if (text.length > INLINE_BYTES) {
        // A thousand events a folder keeps each under GitHub's advice of 3,000 entries.
        shelved[key] = `parts/${Math.floor(n / 1000)}/${n}-${key}.json`;
        kept.$files = shelved;
        this.files.write(`${this.folder}/${shelved[key]}`, text);
      } else {
        kept[key] = key === "result" ? this.shelve(value as Fields, n) : value;
      }
    }
    return kept;
  }

  /** Throws unless the event fits the schema. A field in a file of its own is checked when it is read. */
  private check(event: Fields, n: number): void {
    const { issues = [] } = safeParse(this.schema, event);
    const paths = issues.map(({ path = [] }) => path.map(({ key }) => String(key)));
    const field = typeof event.at === "string" ? paths.find((path) => !isShelved(event, path))?.join(".") : "at";
    if (field !== undefined) throw new Error(`event ${n} of ${this.folder} has no valid "${field}"`);
  }

  /** Gives large fields getters that read their files. `check` is given the stored fields with the one that was read. */
  private link(stored: Fields, check: (fields: Fields) => void): Fields {
    const { $files, ...fields } = stored;
    if (fields.result) fields.result = this.link(fields.result as Fields, (result) => check({ ...stored, result }));
    if (!$files) return fields;
    Object.defineProperty(fields, "$files", { value: $files });
    for (const [key, name] of Object.entries($files as Record<string, string>)) {
      const read = (): unknown => {
        const value = JSON.parse(this.files.read(`${this.folder}/${name}`) ?? "");
        check({ ...stored, [key]: value });
        return value;
      };
      Object.defineProperty(fields, key, { get: () => readStored(read), enumerable: true });
    }
    return fields;
  }
}

/** Whether the path leads to a field that is absent because it has a file of its own. */
function isShelved(fields: Fields, [key, ...rest]: string[]): boolean {
  if (key === undefined) return false;
  if (key === "result" && rest.length > 0) return isShelved(fields.result as Fields, rest);
  return !(key in fields) && shelvedAt(fields, key) !== undefined;
}

/** The file, within the journal's folder, that holds a large field of a stored event or result. */
export function shelvedAt(stored: object, key: string): string | undefined {
  return (stored as { $files?: Record<string, string> }).$files?.[key];
}

/** Opens a stored run, refusing one that is damaged or from a newer format. Nothing is written. */
export function openRun(journal: Journal<RunEvent>): Run | undefined {
  const migrated: Journal<RunEvent> = {
    *read() {
      for (const event of journal.read()) {
        migrateRunEvent(event);
        yield event;
      }
    },
    append: (event) => journal.append(event),
  };
  return readStored(() => Run.open(migrated));
}

function checkFormat(format: unknown): void {
  if (typeof format !== "number" || !Number.isInteger(format)) throw new Error("it names no format version");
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
