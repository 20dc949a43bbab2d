import type { StepTable } from "../workflow/scope.js";
import { decodeMapping, type Mapping, mapping } from "../workflow/value.js";
import type { Path, StepResult } from "./events.js";

export interface StepEntry {
  path: Path;
  type: string;
  result: StepResult;
  /** Output that follows from other visits, and so is never stored: a fan-out's results. */
  derived?: () => Mapping;
}

export function outputOf(entry: StepEntry): Mapping {
  const output = decodeMapping(entry.result.output);
  return entry.derived ? new Map([...output, ...entry.derived()]) : output;
}

/** Bounds the memory that decoded outputs take, while a loop that reads one big list does not decode it each time. */
const CACHED_RECORDS = 16;

/** The results that a step can see. A concurrent fan-out item writes to a table of its own. */
export class Steps implements StepTable {
  private readonly entries = new Map<string, StepEntry>();

  constructor(
    private readonly outer?: Steps,
    private readonly records: Map<StepEntry, Mapping> = outer?.records ?? new Map(),
  ) {}

  set(id: string, entry: StepEntry): void {
    this.entries.set(id, entry);
  }

  delete(id: string): void {
    this.entries.delete(id);
  }

  entry(id: string): StepEntry | undefined {
    return this.entries.get(id) ?? this.outer?.entry(id);
  }

  adopt(inner: Steps): void {
    for (const [id, entry] of inner.entries) this.entries.set(id, entry);
  }

  ids(): Iterable<string> {
    return new Set([...(this.outer?.ids() ?? []), ...this.entries.keys()]);
  }

  get(id: string): Mapping | undefined {
    const entry = this.entry(id);
    if (!entry) return undefined;
    const record = this.records.get(entry) ?? recordOf(entry);
    this.records.delete(entry);
    this.records.set(entry, record);
    if (this.records.size > CACHED_RECORDS) this.records.delete(this.records.keys().next().value as StepEntry);
    return record;
  }
}

/** What `steps.<id>` reads. */
export function recordOf(entry: StepEntry): Mapping {
  const output = outputOf(entry);
  return mapping({
    type: entry.type,
    integration: output.get("integration") ?? null,
    model: output.get("model") ?? null,
    options: output.get("options") ?? new Map(),
    input: output.get("input") ?? new Map(),
    output,
    status: entry.result.status === "aborted" ? "failed" : entry.result.status,
    error: entry.result.problem?.message ?? null,
  });
}
