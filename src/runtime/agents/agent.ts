import type { Effort } from "../../config/config.js";
import type { Usage } from "../../engine/events.js";
import type { Problem } from "../../problem.js";
import type { Mount, Program } from "../process/box.js";

/** The agent that a step resolved to. */
export interface AgentChoice {
  /** `claude`, `codex`, `copilot`, `gemini`, `opencode`, or the configured name of a `command` agent. */
  name: string;
  model?: string;
  /** The configuration's key that sets this agent's model, such as `roles.reviewer.model`. */
  modelKey: string;
  effort?: Effort;
  /** Makes it a `command` agent: a program that reads the prompt on stdin and prints its answer. */
  command?: readonly string[];
  /** For a `command` agent: the built-in agent whose model API and key it uses, through the proxy. */
  api?: string;
}

/** All that a CLI needs to carry a conversation on in a fresh home folder. Plain JSON; it holds the transcript. */
export interface AgentSession {
  agent: string;
  id: string;
  /** Base64 contents by path. */
  files: Record<string, string>;
  /** Totals so far, for the CLIs that count earlier turns again. */
  usage?: Usage;
  /** Fingerprints of the long texts in its last prompt. */
  given?: string[];
}

export interface Sessions {
  /** Returns the name to load it by. */
  save(session: AgentSession): Promise<string>;
  load(name: string): Promise<AgentSession | undefined>;
}

export interface AgentRequest extends Pick<Program, "userFolders" | "disposable"> {
  agent: AgentChoice;
  prompt: string;
  folder: string;
  mounts: readonly Mount[];
  /** Outside the work tree, with files that the prompt names. */
  readableFolders?: readonly string[];
  env: Readonly<Record<string, string>>;
  readOnly: boolean;
  /** From the step's `integration_args`. */
  extraArgs: readonly string[];
  session?: { mode: "continue" | "fork"; from: AgentSession };
  timeoutSeconds?: number;
  /** The US dollars that may still be spent. With none left, the proxy refuses the next model request and the call ends. */
  costLeft(): number;
  /** Told of each amount that the proxy meters, as it does. The reply's usage includes them all. */
  onCost(dollars: number): void;
  /** One short line for each thing that the agent does. */
  onProgress(line: string): void;
  signal: AbortSignal;
}

interface ReplyBase {
  /** Of this call alone. */
  usage: Usage;
  session?: AgentSession;
  blockedHosts: readonly string[];
  /** For people, if it used a model that the price table lacks. */
  priceNote?: string;
}

export type AgentReply = ReplyBase &
  (
    | { kind: "answered"; text: string }
    /** The session could not be opened, or has filled the model's context. */
    | { kind: "no-session" }
    /** A limit, an outage or the budget: worth trying again as it is. */
    | { kind: "unavailable"; problem: Problem }
    | { kind: "failed"; problem: Problem; exitCode: number; timedOut: boolean }
  );

export interface Agents {
  /** Checks the key and installs the CLI, once. Throws a ProblemError. Running an agent calls it too. */
  prepare(agent: AgentChoice): Promise<void>;
  run(request: AgentRequest): Promise<AgentReply>;
  close(): Promise<void>;
}
