import { randomUUID } from "node:crypto";
import type { BaseFailure } from "../../engine/events.js";
import type { VisitContext } from "../../engine/performer.js";
import { ProblemError } from "../../problem.js";
import type { ProgramResult, ShellProgram } from "../../runtime/process/box.js";
import type { FreshClones } from "../fresh-clones.js";
import type { StepHost } from "../host.js";
import { digest, type Failure, findOwnName, summarise } from "./compare.js";
import type { Mode, Trials } from "./examine.js";
import { joinParts, listParts, type Part, STOP_OPTION, splitOutput } from "./keep-going.js";
import { type CommandResult, readCommandResult } from "./read-output.js";

/** The exit code of `git grep`. */
const NO_MATCH = 1;

/** A commit, with the clones in which it can be checked out. */
export interface Checkable {
  clones: FreshClones;
  commit: string;
}

export interface FirstTry {
  program: ShellProgram;
  ran: ProgramResult;
  /** The test command as people wrote it. */
  command: string;
}

export function readTry({ program, ran, command }: FirstTry): CommandResult[] {
  return [readCommandResult(command, endingOf(ran), `${ran.stdout}\n${ran.stderr}`, program.folder)];
}

function endingOf({ exitCode, ended }: Pick<ProgramResult, "exitCode" | "ended">): CommandResult["ending"] {
  if (ended === "timeout") return "timeout";
  // A shell reports its child's death by a signal as 128 and the signal's number.
  if (ended || exitCode < 0 || [134, 137, 139, 143].includes(exitCode)) return "killed";
  return exitCode === 0 ? "passed" : `exit ${exitCode}`;
}

/** Further runs of a check that has failed, each with the first one's variables and limits. */
export class CheckTrials implements Trials {
  /** The last run of the configured command on the work. */
  last: ProgramResult;
  /** Why the base could not be compared, if it could not. */
  baseProblem?: string;

  constructor(
    private readonly first: FirstTry,
    private readonly context: VisitContext,
    private readonly host: StepHost,
    /** Without `work`, tries run in a person's own folder. */
    private readonly versions: { work?: Checkable; base?: Checkable },
  ) {
    this.last = first.ran;
  }

  get isBaseUnlike(): boolean {
    return this.versions.work === undefined;
  }

  async runOnWork(mode: Mode): Promise<CommandResult[] | undefined> {
    const { work } = this.versions;
    if (mode === "keep-going") {
      // An `&&` may guard something that must not happen on a person's own computer.
      if (!work || !this.host.isRunner) return undefined;
      const parts = await this.listParts(work);
      const mayHaveStopped = readTry(this.first)[0]?.isCutShort || STOP_OPTION.test(parts[0]?.command ?? "");
      if (parts.length === 1 && (parts[0]?.script === this.first.command || !mayHaveStopped)) return undefined;
      this.host.progress(this.context, "Running the checks that the old failure may have stopped.");
      return this.inClone(work, (program) => this.runParts(program, parts));
    }
    this.host.progress(this.context, "The checks failed. Trying them a second time.");
    const run = async (program: ShellProgram): Promise<CommandResult[]> => {
      this.last = await this.runProgram(program);
      return readTry({ ...this.first, program, ran: this.last });
    };
    return work ? this.inClone(work, run) : run(this.first.program);
  }

  async runOnBase(mode: Mode): Promise<BaseFailure[] | undefined> {
    const { context, host, first } = this;
    const { base } = this.versions;
    if (!base || this.baseProblem) return undefined;
    const { setup, sandbox, network, env, pass_env, secrets } = host.config;
    const { script, timeoutSeconds } = first.program;
    const key = digest(JSON.stringify([mode, script, timeoutSeconds, setup, sandbox, network, env, pass_env, secrets]));
    const known = context.run.state.baseFailures.get(`${base.commit} ${key}`);
    if (known) return known;
    host.progress(context, "The checks failed. Running them on the base, to see whether they failed before.");
    const results = await this.inClone(base, async (program) => {
      if (mode === "keep-going") return this.runParts(program, await this.listParts(base));
      return readTry({ ...first, program, ran: await this.runProgram(program) });
    }).catch((error) => {
      // The work may be what fixes the base's set-up.
      if (!(error instanceof ProblemError) || context.signal.aborted) throw error;
      return undefined;
    });
    if (!results) {
      this.baseProblem = "The base could not be set up, so every failure counts as this work's.";
      return undefined;
    }
    const failures = summarise(results);
    context.run.record({ type: "base-checked", commit: base.commit, key, failures });
    return failures;
  }

  async isNewTest(failure: Failure): Promise<boolean> {
    const { work, base } = this.versions;
    const name = findOwnName(failure);
    if (!work || !base || !name) return false;
    const search = async ({ clones, commit }: Checkable): Promise<number> =>
      (await clones.origin.git.attempt(["grep", "--quiet", "-I", "--fixed-strings", "-e", name, commit])).code;
    return (await search(base)) === NO_MATCH && (await search(work)) === 0;
  }

  private listParts({ clones, commit }: Checkable): Promise<Part[]> {
    return listParts(this.first.command, async (path) => {
      const { code, stdout } = await clones.origin.git.attempt(["cat-file", "blob", `${commit}:${path}`]);
      return code === 0 ? stdout : undefined;
    });
  }

  private async runParts(program: ShellProgram, parts: readonly Part[]): Promise<CommandResult[]> {
    const marker = `towpath-${randomUUID()}`;
    const ran = await this.runProgram({ ...program, script: joinParts(parts, marker) });
    return splitOutput(parts, marker, ran.stdout).map(({ command, printed, exitCode }) => {
      const ending = endingOf(exitCode === undefined ? ran : { exitCode });
      return readCommandResult(command, ending, printed, program.folder);
    });
  }

  private async runProgram(program: ShellProgram): Promise<ProgramResult> {
    const ran = await this.host.box.shell(program);
    if (!program.signal.aborted) return ran;
    // Half a run must not be remembered as the base's result.
    const message = "The checks were interrupted.";
    throw new ProblemError({ code: "run.interrupted", message, next: "Run the step again." });
  }

  /** Undefined when set-up fails there. */
  private inClone(
    { clones, commit }: Checkable,
    run: (program: ShellProgram) => Promise<CommandResult[]>,
  ): Promise<CommandResult[] | undefined> {
    const { host, context, first } = this;
    return clones.use({ commit }, context.signal, async ({ tree, userFolders, failure }) => {
      if (failure) return undefined;
      host.runFiles?.unpackPointers(tree.folder);
      return run({ ...first.program, folder: tree.folder, userFolders, mounts: [...tree.mounts, ...host.mounts] });
    });
  }
}
