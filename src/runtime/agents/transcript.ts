import { MAX_OUTPUT_BYTES } from "../process/box.js";
import type { AgentReport, Protocol } from "./adapter.js";
import type { Watchdog } from "./watchdog.js";

/** What a program prints: JSON events, its answer as plain text, or, for a stand-in, either. */
export type OutputKind = "events" | "text" | "either";

const SUBJECT_KEYS = ["command", "file_path", "filePath", "path", "pattern", "url", "description"];
const MAX_PROGRESS_LENGTH = 160;

/** Follows a program's output as it comes. */
export class Transcript {
  readonly report: AgentReport;
  private readonly lines: string[] = [];
  private length = 0;

  constructor(
    private readonly protocol: Protocol,
    private readonly kind: OutputKind,
    private readonly watchdog: Watchdog,
    onProgress: (line: string) => void,
  ) {
    const progress: AgentReport["progress"] = (action, input) => onProgress(progressLine(action, input));
    this.report = { text: "", inputTokens: 0, outputTokens: 0, progress };
  }

  readonly add = (line: string): void => {
    const { report, watchdog } = this;
    const event = this.kind === "text" ? undefined : parseJson(line);
    if (event !== undefined) this.protocol.read(event, report);
    if (event === undefined || this.kind === "either") {
      this.length += line.length + 1;
      if (this.length > MAX_OUTPUT_BYTES) watchdog.raise("output");
      else this.lines.push(line);
    }
    // A notice of another try is no sign of life.
    if (report.retrying === undefined) watchdog.active();
    else watchdog.retried(report.retrying);
    report.retrying = undefined;
  };

  /** The lines that were no events. */
  get plainText(): string {
    return this.lines.join("\n");
  }

  get answer(): string {
    const { text, sessionId } = this.report;
    return this.kind === "events" || text || sessionId ? text : this.plainText;
  }
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function progressLine(action: string, input: unknown): string {
  const subject = SUBJECT_KEYS.map((key) => Object(input)[key]).find((value) => typeof value === "string");
  const line = (subject ? `${action}: ${subject}` : action).slice(0, 1000).replace(/[\s\p{C}]+/gu, " ");
  return line.length > MAX_PROGRESS_LENGTH ? `${line.slice(0, MAX_PROGRESS_LENGTH - 1)}…` : line;
}
