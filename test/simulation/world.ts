import { readFileSync } from "node:fs";
import type { Trigger } from "../../src/github/job/trigger.js";
import { type GitHubEvent, Hub, MemoryGit, moveRef, type Repository, type Run } from "../local-github/index.js";
import { addIssue } from "../local-github/model/issues.js";
import type { Issue } from "../local-github/model/types.js";
import { Dice } from "./dice.js";
import { runJob } from "./job.js";
import type { LastingFault } from "./lasting-faults.js";
import { commitOn } from "./memory-repository.js";
import { Scheduler } from "./scheduler.js";

export const WORKFLOW_FILE = ".github/workflows/towpath.yml";
export const JOURNAL = "refs/towpath/runs/1";
export const RELEASE = "release";

const agent = (id: string) => ({ id, type: "prompt", prompt: `# Role: ${id}`, produces: [`${id}.txt`], timeout: 3000 });
const STEPS = [
  agent("spec"),
  { id: "first", type: "gate", message: "Gate first.", covers: ["spec.txt"], on_reject: "revise" },
  agent("build"),
  { id: "check", type: "shell", run: "true", covers: "diff", continue_on_error: true },
  { id: "last", type: "gate", message: "Gate last.", covers: "diff", on_reject: "revise" },
];

const FILES = {
  [WORKFLOW_FILE]: readFileSync(new URL("../../action/workflows/towpath.yml", import.meta.url), "utf8"),
  ".github/towpath.yml": "workflow: own\nagent: claude\n",
  ".specify/workflows/own/workflow.yml": JSON.stringify({ workflow: { id: "own", name: "Own" }, steps: STEPS }),
};

/** How likely each fault is: for each event, for each effect of a job, and for each job. */
export interface Weather {
  event: number;
  effect: number;
  kill: number;
  shortJob: number;
}

export const CALM: Weather = { event: 0, effect: 0, kill: 0, shortJob: 0 };

/** What the simulation itself knows of a job. */
export interface JobRecord {
  runId: number;
  startedAt: number;
  /** When it last learned where the work branch stands. */
  fetchedWorkAt?: number;
  /** A passing fault or its time limit ended it, so what it had not saved may be done again. */
  wasCutShort?: boolean;
}

/** One start of an agent or of the tests. */
export interface StepRecord {
  name: string;
  job: JobRecord;
  at: number;
  /** The job had already told it to stop, so a real program would end at once. */
  isTooLate: boolean;
  outcome?: "asked" | "threw";
}

/** One repository with one issue, and the Actions runner that answers its events. */
export class World {
  readonly dice: Dice;
  readonly time = new Scheduler();
  readonly hub = new Hub({ now: () => this.time.now, openApi: false });
  readonly repo: Repository;
  readonly issue: Issue;
  readonly trace: string[] = [];
  readonly broken: string[] = [];
  /** How often each fault and each action came up. */
  readonly counts: Record<string, number> = {};
  /** What the stand-in agent was asked, each time that it finished. */
  readonly prompts: string[] = [];
  readonly steps: StepRecord[] = [];
  /** One entry for each time that an agent began to answer a question. */
  readonly answeringJobs: StepRecord["job"][] = [];
  /** The trees on which the tests have run and passed. */
  readonly passedTrees = new Set<string>();
  /** Each text of the spec from which the agent has finished a build. */
  readonly builtSpecs = new Set<string | undefined>();
  /** Called as an agent or a shell step begins. */
  onStep: (step: string, runId: number) => void = () => {};
  weather = CALM;
  lasting?: LastingFault;
  /** The job whose request GitHub is carrying out. */
  acting?: JobRecord;
  /** Something has happened for which GitHub starts no job. */
  needsSweep = false;

  constructor(
    seed: number,
    readonly folder: string,
  ) {
    this.dice = new Dice(Math.imul(seed, 0x9e3779b1));
    this.repo = this.hub.addRepository({ owner: "acme", name: "notes", git: new MemoryGit() });
    moveRef(this.repo, this.hub.actor("admin"), `refs/heads/${RELEASE}`, this.push("main", FILES));
    this.push("main", { "unreleased.txt": "Only on the default branch.\n" });
    this.push(RELEASE, { "released.txt": "Only on the release branch.\n" });
    this.issue = addIssue(this.repo, this.hub.actor("writer"), "Search", "Add a search.");
    this.hub.on("event", (event) => this.startJobsFor(event));
  }

  note(line: string) {
    this.trace.push(`${new Date(this.time.now).toISOString().slice(8, 23)} ${line}`);
  }

  count(what: string) {
    this.counts[what] = (this.counts[what] ?? 0) + 1;
    this.note(`* ${what}`);
  }

  expect(holds: unknown, otherwise: string) {
    if (holds) return;
    this.broken.push(otherwise);
    this.note(`BROKEN: ${otherwise}`);
  }

  /** Whether this is the lasting fault of the moment. */
  strikes(fault: LastingFault) {
    if (this.lasting === fault) this.count(fault);
    return this.lasting === fault;
  }

  push(branch: string, files: Record<string, string>) {
    const parent = this.repo.branchTip(branch);
    const commit = commitOn(this.repo, parent ? [parent] : [], this.repo.git.writeTree(parent, files), "By hand");
    moveRef(this.repo, this.hub.actor("writer"), `refs/heads/${branch}`, commit);
    return commit;
  }

  start(trigger: Trigger, run?: Run) {
    const late = this.dice.chance(this.weather.event);
    if (late) this.count("event late");
    this.time.after(this.dice.between(500, late ? 400_000 : 6000), () => runJob(this, trigger, run));
  }

  private startJobsFor(event: GitHubEvent) {
    const number = numberOf(event);
    if (event.name.startsWith("pull_request") && !event.mergeSha && !event.suppressed) this.needsSweep = true;
    if (number === undefined) return;
    const fate = this.dice.chance(this.weather.event) ? this.dice.pick(["dropped", "doubled"]) : undefined;
    if (fate) this.count(`event ${fate}`);
    if (fate !== "dropped") this.start({ kind: "thread", number }, event.run);
    if (fate === "doubled") this.start({ kind: "thread", number });
  }
}

/** The events that the installed workflow files start a job for. A relay cannot start while there are conflicts. */
function numberOf({ name, action = "", suppressed, number, payload, mergeSha }: GitHubEvent): number | undefined {
  if (name === "workflow_dispatch") return Number(payload.inputs.number);
  const triggers = {
    issues: ["labeled", "unlabeled", "closed"].includes(action),
    issue_comment: action === "created" && payload.comment.body.startsWith("/"),
    pull_request: mergeSha && ["opened", "reopened", "synchronize", "edited", "closed"].includes(action),
    pull_request_review: mergeSha,
  }[name];
  return triggers && !suppressed ? number : undefined;
}
