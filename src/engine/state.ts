import { decodeMapping, type Json, type Mapping } from "../workflow/value.js";
import type { GivenAccount } from "./accounts.js";
import type {
  BaseFailure,
  Budget,
  Decision,
  Feedback,
  GateRequest,
  LaneChoice,
  Path,
  Request,
  RunEvent,
  Stamped,
  Started,
  StepResult,
  Stop,
  Usage,
  Work,
} from "./events.js";
import type { StepKey } from "./step-keys.js";

export interface Exchange {
  question: string;
  answer: string;
  by: string;
}

export interface ChangeRequest extends Feedback {
  /** The agent steps that have had it in their prompt, and ended well. */
  doneBy?: StepKey[];
}

/** Words that came with a command which sent no work back. */
export interface Remark {
  command: string;
  by: string;
  text: string;
  at: string;
  /** The step at which it was said, and how many events the run had by then. */
  key: StepKey;
  after: number;
}

/** One attempt of an agent at a step. `workKey` is the step's key in `lastWork`. */
export interface Attempt {
  visit: Visit;
  workKey: string;
  work: Work;
  after: number;
}

/** One visit to a step. A loop's round is a visit too, of type `round`. */
export interface Visit {
  path: Path;
  stepId: string;
  key: StepKey;
  /** For a step of a called workflow: the visit to the step that called it. */
  caller?: Visit;
  stepType: string;
  /** The id that Spec Kit reports: `<loop>:<id>:<round>` or `<fan-out>:<id>:<index>` where those apply. */
  label: string;
  name?: string;
  /** Unique in the run, and rising in the order in which visits began. */
  order: number;
  startedAt: string;
  endedAt?: string;
  /** How many events the run had when the visit last ended. */
  endedAfter?: number;
  result?: StepResult;
  /** For a check that has only the base's failures: when it first ended with these very ones. */
  inheritedAt?: string;
  /** What the step waits for or last waited for, with a number that is unique in the run. */
  request?: Request;
  asking?: number;
  decision?: Decision;
  /** Answers to the open questions, by index. */
  answers?: Map<number, Exchange>;
  /** Every question that was answered, oldest first. */
  exchanges?: Exchange[];
  /** The earlier result that went stale, and why. */
  stale?: { result: StepResult; changed: string[] };
  /** For a step that an action skipped: its earlier visit, whose work is still there. */
  standsFor?: Visit;
  usage?: Usage;
  work?: Work;
  lane?: LaneChoice;
  /** For a loop's round: a person let it begin although the limit was reached. */
  granted?: boolean;
}

/** One attempt's writing of some files. */
export interface Write {
  /** The order of its visit, and how many events the run had by then. */
  order: number;
  after: number;
  files: readonly string[];
  /** The first commit that is known to have them as written. */
  commit?: string;
}

export interface EarlierApproval {
  key: StepKey;
  request: GateRequest;
  decision: Decision;
  asking?: number;
  /** The run had finished, and went back only to look at its work again. Otherwise a document had changed. */
  recheck?: boolean;
}

export interface RunState {
  start: Stamped<Started>;
  updatedAt: string;
  /** How many events were folded. */
  length: number;
  /** Undefined while there is work to do. */
  stop?: Stop;
  config: Json;
  inputs: Mapping;
  typed: Set<string>;
  untrusted: Set<string>;
  spentVerdicts: Set<string>;
  /** A verdict typed while a gate waited belongs to that visit. */
  reservedVerdicts: Map<string, Path>;
  visits: Map<Path, Visit>;
  /** The key of every visit to a step of a called workflow. It outlives going back. */
  calledSteps: Map<Path, StepKey>;
  /** The visit that began last. */
  latest?: Visit;
  /** Requests for changes, oldest first, by the visit that they went back to. */
  feedback: Map<Path, ChangeRequest[]>;
  /** Those that have a `source`, by that. This outlives going back. */
  requests: Map<string, { path: Path; request: ChangeRequest; isReset?: boolean }>;
  /** Oldest first, as are the next two. All three last until a reset forgets their step. */
  remarks: Remark[];
  attempts: Attempt[];
  /** The answers to agents' questions. Every later agent hears them. */
  guidance: (Exchange & { key: StepKey })[];
  /** Each step's latest work, with the files of all its visits, by fan-out item and step key. It outlives going back, so that rework can build on it. */
  lastWork: Map<string, Work & { key: StepKey }>;
  /** Each step's latest result that was not a skip, oldest first. It too outlives going back. */
  lastResults: Map<StepKey, { path: Path; type: string; result: StepResult; visit: Visit }>;
  /** The latest result that holds each living report, by its title. */
  living: Map<string, StepResult>;
  /** What agents have told people, oldest first, until a reset forgets their step. */
  accounts: GivenAccount[];
  /** The visits that gates have offered to send their work back to. */
  reworkTargets: Set<Path>;
  /** The commits that steps made, oldest first, until a reset takes them back. */
  commits: { key: StepKey; commit: string }[];
  /** The feature's files that were on the branch when the run began, until a reset. */
  earlierDocuments: readonly string[];
  /** The run's own latest write of each file. It outlives going back. */
  lastWrites: Map<string, Write>;
  /** The writes that have no commit yet. */
  unsettledWrites: Write[];
  /** By file: the commit that has it as a check left it in a person's folder. */
  leftBehind: Map<string, string>;
  /** The versions of documents for which a person has said that the earlier work still holds, oldest first. */
  kept: { covers: readonly string[]; commit: string; after: number }[];
  /** The agent steps that have yet to hear of changed documents, with the commit that they last saw. Keyed as `lastWork` is. */
  revisions: Map<string, { key: StepKey; since: string }>;
  /** The approvals of gates that the run went back over, and that may still hold. Keyed as `lastWork` is. */
  earlierApprovals: Map<string, EarlierApproval>;
  /** How many events the run had when a person last took an action. */
  actedAfter?: number;
  /** The latest action, if it took back work or an approval. */
  takenBack?: { command: string; by: string };
  /** What an action decided for a step's next visit. */
  orders: Map<StepKey, "skip" | "force">;
  goals: Map<StepKey, string>;
  /** How the project's checks failed on base commits, by commit and key. */
  baseFailures: Map<string, BaseFailure[]>;
  /** The commit that the project's CI was last asked to check, until a step commits again. */
  ciCommit?: string;
  usage: Usage;
  /** What each step has used in all its visits. It outlives going back. */
  usageByStep: Map<StepKey, Usage>;
  budget: Partial<Budget>;
}

export const NO_USAGE: Usage = { calls: 0, seconds: 0, inputTokens: 0, outputTokens: 0, cost: 0, unpriced: 0 };

export function initialState(start: Stamped<Started>): RunState {
  return {
    start,
    updatedAt: start.at,
    length: 1,
    config: start.config,
    inputs: decodeMapping(start.inputs),
    typed: new Set(start.typed),
    untrusted: new Set(start.untrusted),
    spentVerdicts: new Set(),
    reservedVerdicts: new Map(),
    visits: new Map(),
    calledSteps: new Map(),
    feedback: new Map(),
    requests: new Map(),
    remarks: [],
    attempts: [],
    guidance: [...(start.answers ?? [])],
    lastWork: new Map(start.earlier?.steps.map(({ workKey, key, changed }) => [workKey, { key, changed }])),
    lastResults: new Map(),
    living: new Map(),
    accounts: [],
    reworkTargets: new Set(),
    commits: [...(start.earlier?.commits ?? [])],
    earlierDocuments: start.earlier?.documents ?? [],
    lastWrites: new Map(),
    unsettledWrites: [],
    leftBehind: new Map(),
    kept: [],
    revisions: new Map(),
    earlierApprovals: new Map(),
    orders: new Map(),
    goals: new Map(),
    baseFailures: new Map(),
    usage: NO_USAGE,
    usageByStep: new Map(),
    budget: {},
  };
}

export type RunStatus = "running" | Stop["status"];

export function statusOf(state: RunState): RunStatus {
  return state.stop?.status ?? "running";
}

/** Whether the run has nothing left to do. One that completed can still be sent back. */
export function hasEnded(state: RunState): boolean {
  return statusOf(state) === "completed" || isAbandoned(state);
}

/** Over without having finished. */
export function isAbandoned(state: RunState): boolean {
  return ["cancelled", "aborted"].includes(statusOf(state));
}

/** The visit at which the run waits for a person. */
export function awaited(state: RunState): (Visit & { request: Request; asking: number }) | undefined {
  if (state.stop?.status !== "waiting") return undefined;
  return state.visits.get(state.stop.path) as Visit & { request: Request; asking: number };
}

/** The visit at which the run stopped, else the one that began last. */
export function currentVisit(state: RunState): Visit | undefined {
  const path = state.stop && "path" in state.stop ? state.stop.path : undefined;
  return path === undefined ? state.latest : state.visits.get(path);
}

export function isWithin(path: Path, ancestor: Path): boolean {
  return path === ancestor || path.startsWith(`${ancestor}:`);
}

/** Whether a later round of a loop around the visit has begun, so that its result no longer speaks for the run. */
export function isSuperseded(state: RunState, path: Path): boolean {
  const parts = path.split(":");
  return parts.some((part, index) => {
    const next = state.visits.get([...parts.slice(0, index), Number(part) + 1].join(":"));
    return next?.stepType === "round" && next.result?.status === "completed";
  });
}

/** The fan-out items around a visit, outermost first. */
export function enclosingItems(state: RunState, path: Path): { fanOut: Path; item: Path }[] {
  const parts = path.split(":");
  return parts
    .map((part, index) => ({ fanOut: parts.slice(0, index).join(":"), part }))
    .filter(({ fanOut }) => state.visits.get(fanOut)?.stepType === "fan-out")
    .map(({ fanOut, part }) => ({ fanOut, item: `${fanOut}:${part}` }));
}

/** Whether a visit's files are still only in the worktree of an isolated fan-out item. */
export function isUnmerged(state: RunState, path: Path): boolean {
  const { visits } = state;
  return enclosingItems(state, path).some(
    ({ fanOut, item }) => visits.get(fanOut)?.result?.isolated && !visits.get(`${item}:merge:`)?.result,
  );
}

/** The keys of `lastWork` under which a visit finds a step's work, nearest first. */
export function workKeys(state: RunState, path: Path, key: StepKey): [string, ...string[]] {
  const keys: [string, ...string[]] = [key];
  for (const { item } of enclosingItems(state, path)) keys.unshift(`${item}:${key}`);
  return keys;
}

/** The step type under which a visit's result is read. A call's return is the result of the `workflow` step. */
export function resultTypeOf({ stepType }: Visit): string {
  return stepType === "return" ? "workflow" : stepType;
}

/** Whether a visit's result is its step's. A loop's round and a worktree's merge only borrow the step's id. */
export function isStepVisit({ stepType }: Visit): boolean {
  return stepType !== "round" && stepType !== "merge";
}

/** Whether any result names the version of the files that it was given on. */
export function hasVersions({ lastResults }: RunState): boolean {
  return [...lastResults.values()].some(({ result }) => result.commit !== undefined);
}

/** Whether the visit is no part of the workflow, as when a conflict is resolved. */
export function isAside({ path }: Visit): boolean {
  return path.startsWith(":aside:");
}

export type LaterEvent = Exclude<RunEvent, Started>;

/** A visit that the engine makes for itself: a loop's round, a worktree's merge, or a called workflow's return. */
export function isEngineVisit({ stepType }: Visit): boolean {
  return stepType === "round" || stepType === "merge" || stepType === "return";
}
