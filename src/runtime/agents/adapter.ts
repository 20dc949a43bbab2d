import type { Effort } from "../../config/config.js";
import type { ModelApi } from "./model-apis.js";

/** All that is particular to one agent's CLI. An adapter does no I/O. */
export interface Adapter extends Protocol {
  /** As in the configuration. Also the CLI's command on a person's computer. */
  name: string;
  title: string;
  npm: {
    name: string;
    version: string;
    /** Under node_modules, as it is there when no install script has run. A `.js` file is run with Node.js. */
    program: string;
  };
  /** The secrets that can serve a model, in order of preference. */
  apis(model: string | undefined): readonly ModelApi[];
  /** The levels of `effort` that the CLI takes. */
  efforts: readonly Effort[];
  /** A log-in that the CLI must hold itself, with the hosts that it then talks to. */
  exposedLogin?: { secret: string; hosts: readonly string[] };
}

/** How to start a program on a prompt, and how to understand it. */
export interface Protocol {
  /** Matches arguments, joined by spaces, that switch off the CLI's permission checks. */
  bypass?: RegExp;
  /** Globs under HOME for the files that carry a session, and nothing else. */
  sessionFiles(id: string): string[];
  /** Whether the usage that the CLI reports for a session counts its earlier calls again. */
  recounts?: { tokens: boolean; cost: boolean };
  /** Matches what the CLI prints when it cannot open a session. */
  noSession?: RegExp;
  /** Undefined when the CLI cannot open the session in the way that is asked. */
  launch(call: Call): Launch | undefined;
  /** Adds one line of the CLI's JSON output to the report. */
  read(event: unknown, report: AgentReport): void;
}

export interface Call {
  folder: string;
  model?: string;
  effort?: Effort;
  /** `everything` is given only inside the sandbox, where the mounts decide what can be written. */
  may: "everything" | "edit" | "read";
  readOnly: boolean;
  /** Outside the work tree. */
  writableFolders: readonly string[];
  /** Outside the work tree, with files that the prompt names. */
  readableFolders: readonly string[];
  /** The pictures in those folders that this prompt names. */
  pictures: readonly string[];
  /** The ways to spell each of Spec Kit's scripts as a command, for an agent that may only edit. */
  scripts: readonly string[];
  /** What is left of the budget as the call begins, for a program that can stop itself. */
  maxCost: number;
  extraArgs: readonly string[];
  /** `files` are the absolute paths of what was restored into HOME. */
  session?: { id: string; fork: boolean; files: readonly string[] };
  /** A private folder for this call. On a runner it is HOME. */
  home: string;
  /** Absent on a person's computer, where the CLI keeps their settings and log-in. */
  runner?: { proxy?: ProxyAccess };
}

export interface ProxyAccess {
  api: ModelApi;
  /** In place of the vendor's base URL. */
  url: string;
  /** Works only at that URL, and only during this call. */
  key: string;
}

export interface Launch {
  args: string[];
  env?: Record<string, string>;
  /** Text to write under the call's folder first. */
  files?: Record<string, string>;
  folders?: readonly string[];
  /** Paths in the work tree from which the CLI would run code, whatever its flags say. */
  hidden?: readonly string[];
  /** Names of files below the top of the work tree that it would obey, whatever its flags say. */
  nestedInstructions?: readonly string[];
  /** A JSON file under the call's folder, which is read as one last event. */
  summaryFile?: string;
  /** Arguments for a run of the CLI that loads the restored session. */
  importArgs?: string[];
  /** A run of the CLI whose output, as a file of this name, is the session. */
  exportSession?: { file: string; args(id: string): string[] };
}

/** Its tokens and cost count only where no proxy meters them. */
export interface AgentReport {
  sessionId?: string;
  /** The agent's last message. */
  text: string;
  /** Cached tokens included. */
  inputTokens: number;
  outputTokens: number;
  cost?: number;
  /** Why the CLI gave up. `status` is the model API's. */
  failure?: { message: string; status?: number; overBudget?: boolean };
  /** The status of a request that the CLI is about to try again. */
  retrying?: number;
  progress(action: string, subject?: unknown): void;
}

/** The folders outside the work tree that a CLI must be told it may open. */
export function listOtherFolders({ writableFolders, readableFolders }: Call): string[] {
  return [...writableFolders, ...readableFolders];
}

export function option(flag: string, value: string | undefined): string[] {
  return value ? [flag, value] : [];
}
