import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { RUN_EVENT } from "../../engine/event-schema.js";
import type { RunEvent, Stamped, Started } from "../../engine/events.js";
import { Run } from "../../engine/run.js";
import { ProblemError } from "../../problem.js";
import { FolderFiles } from "../../runtime/journal/folder-files.js";
import { FileJournal, openRun } from "../../runtime/journal/journal.js";
import { lockHolder, takeLock } from "./lock.js";

export const RUNS_FOLDER = ".specify/workflows/runs";
/** Within a run's folder. */
export const JOURNAL_FOLDER = ".towpath/journal";

const RUN_ID = /^[a-zA-Z0-9][\w-]{0,199}$/;

/** One run's folder in a project. */
export class LocalRun {
  readonly folder: string;
  /** Towpath's own files. Git ignores them, so that a step which cleans or commits the project leaves them alone. */
  readonly storage: string;
  private readonly files: FolderFiles;
  private readonly journal: FileJournal<RunEvent>;
  private release?: () => void;

  constructor(
    root: string,
    readonly id: string,
  ) {
    if (!RUN_ID.test(id)) {
      throw new ProblemError({
        code: "run.bad-id",
        message: `"${id}" is not a run id: those have letters, digits, hyphens and underscores, and begin with a letter or digit.`,
        next: "`towpath status` lists the runs.",
      });
    }
    this.folder = join(root, RUNS_FOLDER, id);
    this.storage = join(this.folder, ".towpath");
    this.files = new FolderFiles(this.folder);
    this.journal = new FileJournal(this.files, JOURNAL_FOLDER, () => new Date(), RUN_EVENT);
  }

  static ids(root: string): string[] {
    const folder = join(root, RUNS_FOLDER);
    return existsSync(folder)
      ? readdirSync(folder)
          .filter((name) => RUN_ID.test(name))
          .sort()
      : [];
  }

  /** Makes the run and holds it until `close`. */
  start(started: Started): Run {
    if (!this.isSpecKits()) {
      mkdirSync(this.storage, { recursive: true });
      writeFileSync(join(this.storage, ".gitignore"), "*\n");
      this.lock();
      if (!openRun(this.journal)) return Run.start(this.journal, started);
    }
    throw new ProblemError({
      code: "run.exists",
      message: `There is already a run "${this.id}".`,
      next: "Resume it, or set SPECKIT_WORKFLOW_RUN_ID to another id.",
    });
  }

  /** Opens the run to write to it, and holds it until `close`. */
  hold(): Run {
    if (existsSync(this.storage)) this.lock();
    return this.read();
  }

  /** The run as it stands, even while another process works on it. */
  read(): Run {
    const run = openRun(this.journal);
    if (run) return run;
    throw new ProblemError(
      this.isSpecKits()
        ? {
            code: "run.no-journal",
            message: `Run ${this.id} has no Towpath journal; Spec Kit may have started it.`,
            next: `Use \`specify workflow resume ${this.id}\`, or start a new run.`,
          }
        : { code: "run.not-found", message: `Run not found: ${this.id}`, next: "`towpath status` lists the runs." },
    );
  }

  events(): Iterable<Stamped<RunEvent>> {
    return this.journal.read();
  }

  isLive(): boolean {
    return lockHolder(join(this.storage, "lock")) !== undefined;
  }

  close(): void {
    this.files.close();
    this.release?.();
  }

  private isSpecKits(): boolean {
    return !existsSync(this.storage) && existsSync(join(this.folder, "state.json"));
  }

  private lock(): void {
    const lock = takeLock(join(this.storage, "lock"));
    if ("holder" in lock) {
      throw new ProblemError({
        code: "run.busy",
        message: `Process ${lock.holder} is working on run ${this.id}. Nothing was changed.`,
        next: `Let it finish or stop it, then look at \`towpath status ${this.id}\`.`,
      });
    }
    this.release = lock.release;
  }
}
