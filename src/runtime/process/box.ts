export interface Program {
  argv: readonly string[];
  /** The work tree, which is also the working folder. It has the same path inside the sandbox. */
  folder: string;
  /** Added to the box's own environment. */
  env: Readonly<Record<string, string>>;
  stdin?: string;
  /** Mounts the work tree read-only, unless it is `disposable`. */
  readOnly?: boolean;
  /** The work tree is a copy that is thrown away, so tools may write their caches there. */
  disposable?: boolean;
  /** Without them, the program shares a HOME and /tmp with every other that has none. */
  userFolders?: UserFolders;
  /** Further paths that the program must see, each at its own path. */
  mounts?: readonly Mount[];
  /**
   * `open` is for set-up commands on the base's files alone, and brings the set-up secrets with it. Others reach only what
   * the configuration lists, and `ports`.
   */
  network?: "open";
  /** Loopback ports of the trusted process that the program may reach at the same address. */
  ports?: readonly number[];
  /** Hosts that this program may reach beside the configured ones. */
  hosts?: readonly string[];
  /** Existing paths in the work tree whose content the sandbox hides. Git does not see that as a change. */
  hidden?: readonly string[];
  /** A folder to be the program's HOME in the sandbox. What set-up installed in the usual HOME is linked into it. */
  home?: string;
  timeoutSeconds?: number;
  /** Of each stream. The program is ended when it prints more, unless `onLine` consumes its output. */
  maxOutputBytes: number;
  /** Receives stdout line by line, instead of it being kept. */
  onLine?: (line: string) => void;
  signal: AbortSignal;
}

/** A script for `/bin/sh`, of any length. */
export type ShellProgram = Omit<Program, "argv" | "stdin"> & { script: string };

/** What a program can write outside its work tree. Without a sandbox only `tmp` has an effect, as TMPDIR. */
export interface UserFolders {
  home: string;
  tmp: string;
  /** Where the work tree was when these were filled. Installed programs name that path, so it leads to the present one. */
  formerFolder?: string;
}

export interface Mount {
  path: string;
  writable: boolean;
}

export interface ProgramResult {
  /** Negative for death by a signal. */
  exitCode: number;
  stdout: string;
  stderr: string;
  /** Why Towpath ended the program and all its children, if it did. */
  ended?: "timeout" | "output" | "signal";
  /** Hosts that the program asked for and was refused. */
  blockedHosts: readonly string[];
}

/** Where agents and project code run. Its methods throw a ProblemError when the box cannot start. */
export interface Box {
  /** True for the sandbox. Only inside it may an agent be told to skip its own permission checks. */
  readonly sandboxed: boolean;
  /** Installs and probes what is needed, once. Running a program calls it too. */
  prepare(): Promise<void>;
  run(program: Program): Promise<ProgramResult>;
  shell(program: ShellProgram): Promise<ProgramResult>;
  close(): Promise<void>;
}

/** The cap on each output stream of a step. */
export const MAX_OUTPUT_BYTES = 32 * 1024 * 1024;
