import type { Problem } from "../problem.js";
import type { ApproverRules, BundleSource, Covers, GateStep } from "../workflow/model.js";
import type { Json } from "../workflow/value.js";

/** The stored format that this build writes. It reads older ones too. docs/stored-format.md describes it. */
export const FORMAT = 2;

/** Step ids, loop rounds and fan-out indexes joined by `:`, which no step id may hold. */
export type Path = string;

export interface Usage {
  calls: number;
  seconds: number;
  inputTokens: number;
  outputTokens: number;
  /** The known part, in US dollars. It is always an estimate. */
  cost: number;
  /** How many of the calls reported no cost. */
  unpriced: number;
}

export interface Budget {
  cost: number;
  calls: number;
  minutes: number;
}

export interface Review {
  verdict: "approved" | "rejected";
  summary: string;
  criteria: { id: string; text: string; met: boolean; evidence: string }[];
  findings: ReviewFinding[];
  /** What became of the findings of the step's last review, which was of `commit`. */
  earlier?: { commit?: string; findings: EarlierFinding[] };
}

export interface ReviewFinding {
  severity: "blocker" | "major" | "minor";
  title: string;
  detail: string;
  file?: string;
  line?: number;
}

export interface EarlierFinding {
  title: string;
  outcome: "fixed" | "open" | "withdrawn" | "unmentioned";
  note?: string;
}

export type Report =
  /** A `brief` one only tells of progress, so an interface may fold it away. */
  | { kind: "text"; text: string; brief?: boolean }
  | { kind: "review"; review: Review }
  /** The pull request's title and description. */
  | { kind: "pull-request"; title: string; body: string }
  /** Markdown that takes the place of the run's earlier report with this title, instead of being posted anew. */
  | { kind: "living"; title: string; text: string };

/** The files that changed in a person's own folder while a check ran. */
export interface LeftBehind {
  /** The snapshot from when it ended. */
  commit: string;
  changed: string[];
  /** Those that are taken for the check's own, such as a test report. */
  own: string[];
}

/** How one command of the project's checks failed on the base. Output is kept as digests, which is enough to compare. */
export interface BaseFailure {
  command: string;
  ending: string;
  tests: { name: string; message: string }[];
  lines: string[];
}

/** The failures of the project's checks that are not the work's. */
export interface CheckFindings {
  /** The commit that they were compared with. */
  base?: string;
  /** The first names of those that the base has too. */
  old: string[];
  oldCount: number;
  flaky: string[];
  /** The commands that may have stopped at an old failure. */
  cutShort: string[];
  /** Set when every failure is old, so that a person may accept them. It is the same for the same failures. */
  inherited?: string;
}

/** An agent's reply to a review thread. Without `text`, it was asked and said nothing. */
export interface ThreadAnswer {
  /** The id of the thread's first comment. */
  thread: number;
  path: string;
  /** Fingerprints of the comments that it answers. */
  comments: string[];
  /** False if the step may not change the file, so that a later step is asked too. */
  isFinal: boolean;
  text?: string;
  /** Whether the agent says that it made a change. */
  changed?: boolean;
}

/** What an agent has to tell people of one visit. */
export interface Account {
  text?: string;
  /** Those whose requests for changes it was the first to work on. */
  requestedBy?: string[];
  /** Its files were watched, and none changed. */
  unchanged?: boolean;
  replies?: ThreadAnswer[];
}

export interface StepResult {
  status: "completed" | "skipped" | "failed" | "aborted";
  /** A mapping in the stored form of `encode`. */
  output: Json;
  problem?: Problem;
  /** Failed under `continue_on_error`, so the run went on. */
  tolerated?: boolean;
  /** A gate's choice or a reviewer's verdict: what later steps may have rested on. */
  verdict?: string;
  /** The work branch's commit when the step ended, and what of it the result holds for. */
  commit?: string;
  covers?: Covers<string>;
  /** The files that `produces` names one by one. Later work rests on them. */
  produced?: string[];
  leftBehind?: LeftBehind;
  /** The step did its work, which was to check something, and that did not pass. */
  unmet?: boolean;
  /** An agent step that declared nothing for Towpath to check. */
  unchecked?: boolean;
  report?: Report;
  account?: Account;
  /** A fan-out whose items came from text that may never become code. */
  untrusted?: boolean;
  /** A fan-out whose items each work in a worktree. */
  isolated?: boolean;
  /** Things that a reader should know, such as a blocked host. */
  notes?: string[];
  /** The agent began from a summary, as the session that it was to continue was not stored. */
  startedFresh?: boolean;
  /** What a failed step found, one by one, for interfaces that mark each. */
  faults?: { title: string; text: string }[];
  findings?: CheckFindings;
  /** The result is that of the project's own CI. */
  byCi?: boolean;
  /** For a step that only looks at the files: a digest of all else that it was given. */
  inputs?: string;
  /** The step did not run, since its last result still holds. This is a copy of that. */
  reused?: boolean;
}

/** A change that is in no commit of the branch. */
export interface Withheld {
  /** A file, or with `count` the folder around that many. */
  path: string;
  reason:
    | "protected"
    | "too-large"
    | "secret"
    | "filter"
    | "refused"
    | "lfs"
    | "submodule"
    | "side-commit"
    | "dropped-commit"
    | "damaged-git"
    | "outside"
    | "newly-ignored"
    | "ignored"
    | "set-up"
    | "package"
    | "special"
    | "nested-repository";
  /** A protected file as the step wrote it, for a person to apply. For other reasons, a few words of detail. */
  text?: string;
  count?: number;
  /** The commit, on no branch, that keeps it. */
  commit?: string;
}

/** What an attempt at a step left behind, whether or not it finished. */
export interface Work {
  /** The files that it wrote or deleted, with those of the visit's earlier attempts. */
  changed: string[];
  /** The commit that this attempt made. */
  commit?: string;
  withheld?: Withheld[];
  /** The name of the agent's stored session, and its last words for when that cannot be opened. */
  session?: string;
  summary?: string;
  /** All that the agent said in this attempt, where that is more than `summary`. */
  said?: string;
  /** Fingerprints of the comments that the agent had for the first time, in an attempt that ended well. */
  heard?: string[];
  /** The same for those that it could not act on: it only reads, may not change their file, or did not finish. */
  seen?: string[];
}

export interface GateRequest {
  kind: "gate";
  /** The id of the workflow that the gate is in. */
  workflow: string;
  message: string;
  options: readonly string[];
  onReject: GateStep["onReject"];
  /** The run's input that can carry this gate's verdict. */
  verdictInput?: string;
  showFile?: string;
  /** By option: what it does, after any `<words>` that it takes. */
  hints?: Record<string, string>;
  covers?: Covers<string>;
  approvers: ApproverRules;
  /** The visit that a request for changes goes back to. */
  rework?: Path;
  ciFixes?: number;
  /** On a person's computer: the files as they were shown, and the covered ones that had changed since the last showing. */
  shown?: { commit: string; changed?: string[] };
  /** In an isolated fan-out item that is not merged yet: the item's commit on GitHub, or its folder on a person's computer. */
  item?: { commit?: string; folder?: string };
}

export interface Question {
  text: string;
  options: string[];
  /** An index into `options`. */
  recommended?: number;
}

export interface QuestionRequest {
  kind: "questions";
  questions: Question[];
}

export type Request = GateRequest | QuestionRequest;

export interface Decision {
  choice: string;
  by: string[];
  via: "person" | "override" | "input" | "default";
  text?: string;
  commit?: string;
  /** Who said that the work done before the covered files changed still holds. */
  keptBy?: string;
}

export interface Feedback {
  by: string[];
  text: string;
  /** Start a new session instead of continuing the step's last one. */
  fresh?: boolean;
  /** The interface's name for the comment or review that asked. */
  source?: string;
  /** The steps that the command left out. The words are not meant for them, in later rounds either. */
  skip?: string[];
  /** What the program printed whose failure this is about. */
  log?: string;
}

export type Stop =
  | { status: "completed" }
  | { status: "waiting"; path: Path }
  | { status: "paused" | "failed" | "aborted" | "cancelled"; path?: Path; problem: Problem };

/** What was on the branch when a run began there. A step that finds it right need not write it again. */
export interface EarlierWork {
  /** The files in the feature's folder, whoever wrote them. */
  documents: string[];
  /** The files and commits of the steps of the last run, if that was of the same workflow. */
  steps: { workKey: string; key: string; changed: string[] }[];
  commits: { key: string; commit: string }[];
}

/** An answer that a person gave to an agent's question in the step `key`. */
export interface GivenAnswer {
  key: string;
  question: string;
  answer: string;
  by: string;
}

export interface Started {
  type: "started";
  /** The answers that people gave in the run before this one. */
  answers?: GivenAnswer[];
  format: number;
  runId: string;
  workflow: BundleSource;
  /** A mapping in the stored form of `encode`. */
  inputs: Json;
  /** The inputs that a person typed; the others are defaults or are listed in `untrusted`. */
  typed: string[];
  untrusted: string[];
  /** Expression roots that the interface supplies (`context`, `issue`), in the stored form of `encode`. */
  roots: Json;
  /** The parsed configuration. */
  config: Json;
  earlier?: EarlierWork;
}

export interface LaneChoice {
  id: string;
  blocked?: string;
}

/** A person took one of the board's actions. Steps are named by id. */
export interface Acted {
  type: "acted";
  command: string;
  by: string;
  skip: readonly string[];
  force: readonly string[];
  goal?: { stepId: string; text: string };
  /** The keys of the steps whose sessions, results and commits no longer count. */
  forget?: string[];
  remark?: string;
}

export type RunEvent =
  | Started
  /** `inputs` holds only those typed now. */
  | { type: "resumed"; inputs?: Json; config?: Json }
  | { type: "entered"; path: Path; stepId: string; stepType: string; label: string; name?: string; lane?: LaneChoice }
  | { type: "finished"; path: Path; result: StepResult }
  | { type: "asked"; path: Path; request: Request }
  /** `spends` names the verdict input that this decision used up. */
  | { type: "decided"; path: Path; decision: Decision; spends?: string }
  /** Answers by question index. */
  | { type: "answered"; path: Path; answers: Record<number, string>; by: string }
  /** A call's cost can come in parts. All but the last are `ongoing`, and `earlierCost` sums the parts before. */
  | { type: "spent"; path: Path; usage: Usage; ongoing?: boolean; earlierCost?: number }
  | { type: "worked"; path: Path; work: Work }
  /** The run has another configuration, and stays where it is. */
  | { type: "configured"; config: Json }
  | { type: "budgeted"; budget: Partial<Budget> }
  /**
   * The visit and all that followed it are to be done again. `recheck`: finished work is only looked at again, so its
   * approvals hold unless that finds or changes something.
   */
  | { type: "rewound"; path: Path; feedback?: Feedback; recheck?: boolean }
  /** The visit alone is to be done again, because these files that it covered have changed. */
  | { type: "reopened"; path: Path; changed: string[]; feedback?: Feedback }
  /** These documents have changed since the commit, so the visit and all that followed it are to be revised. */
  | { type: "outdated"; path: Path; since: string; changed: string[] }
  /** The gate passes on the approval that it had before `outdated`, as what it covers has not changed. */
  | { type: "upheld"; path: Path }
  /** The project's checks were run on a base commit. `key` stands for the command and its settings. */
  | { type: "base-checked"; commit: string; key: string; failures: BaseFailure[] }
  /** The project's own CI is to check this commit. */
  | { type: "sent-to-ci"; commit: string }
  | Acted
  | ({ type: "stopped" } & Stop);

export type Stamped<Event> = Event & { at: string };
