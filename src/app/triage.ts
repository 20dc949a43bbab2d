import { statusOf } from "../engine/state.js";
import { statusOfError } from "../github/client/api.js";
import { accessOf } from "../github/client/people.js";
import { ownWords } from "../github/commands/act.js";
import { answeredInputs, answersTo, apply, unhandledInputs } from "../github/commands/apply.js";
import {
  type CommentInput,
  type Input,
  inputsOf,
  LATER,
  type Response,
  type Unrecorded,
} from "../github/commands/input.js";
import { type Parsed, parseComment } from "../github/commands/syntax/parse-comment.js";
import { openDesk, passUnmanaged } from "../github/job/reconcile.js";
import { deliver } from "../github/publish/deliver.js";
import { Desk } from "../github/thread/desk.js";
import type { Reaction } from "../github/thread/events.js";
import { ThreadStore } from "../github/thread/store.js";
import { NeedsJob } from "./api-repository.js";
import { dispatchOnce } from "./dispatch-once.js";
import type { AppServices } from "./repositories.js";

/** What an event calls for. An answer is one that a job would have given without recording anything else. */
type TriageResult = "nothing" | "job" | { input: Input; response: Response };

const TELLS_ONLY: readonly string[] = ["status", "help"];

/** Reacts to a command before anything is known of its run. Returns the reaction, if it made one. */
export async function acknowledge(services: AppServices, input: CommentInput): Promise<Reaction | undefined> {
  if (parseComment(input.body, false)?.kind !== "command") return undefined;
  return react(new Desk(services, ThreadStore.create(services, input.on, "issue")), input);
}

async function react(desk: Desk, input: CommentInput): Promise<Reaction | undefined> {
  const { services } = desk;
  const [access] = await Promise.all([accessOf(services.api, input.by), desk.liveConfig()]);
  const command = commandIn(desk, input);
  if (access === "none" || command?.kind !== "command") return undefined;
  const content = TELLS_ONLY.includes(command.name) ? "+1" : "eyes";
  const { octokit, repo } = services.api;
  // Only once: the command must not wait for a reaction that GitHub holds up.
  await octokit.reactions.createForIssueComment({ ...repo, comment_id: input.id, content, request: { once: true } });
  return content;
}

/** A comment or a review, as its webhook gave it. */
export function hearInput(services: AppServices, input: Input, reacted?: Reaction): Promise<void> {
  const judge = async (desk: Desk): Promise<TriageResult> => {
    const verdict = await weigh(desk, input);
    // Only the journal tells that one of the workflow's own words is a command.
    if (verdict === "job" && input.kind === "comment" && !reacted) await react(desk, input);
    return verdict;
  };
  return triage(services, input.on, judge, { at: input.at, reacted });
}

export interface Change {
  action: "labeled" | "unlabeled" | "closed";
  by: string;
  /** It happened then or later. The webhook does not say which event of the timeline it is. */
  since: string;
}

export function hearChange(services: AppServices, number: number, { action, by, since }: Change): Promise<void> {
  const known: Known = {};
  const judge = async (desk: Desk): Promise<TriageResult> => {
    if (action !== "labeled" && !hasRun(desk)) return "nothing";
    await readTimelines(desk);
    const isChange = ({ kind }: Input): boolean => ["labeled", "unlabeled", "closed"].includes(kind);
    const open = openInputs(desk).filter(isChange);
    known.at = open.findLast(({ at }) => Date.parse(at) >= Date.parse(since))?.at;
    const label = open.findLast((input) => input.kind === "labeled" && input.by === by);
    if (label) return weigh(desk, label);
    if (open.length > 0) return "job";
    // The timeline may be slower than the webhook.
    const shown = inputsOf(desk.places, []).some(
      (input) => isChange(input) && Date.parse(input.at) >= Date.parse(since),
    );
    return shown ? "nothing" : "job";
  };
  return triage(services, number, judge, known);
}

/** A push, a dismissed review or the end of CI: a run must look at it, and any other pull request only gets its roll-up. */
export function hearBranch(services: AppServices, number: number, at?: string): Promise<void> {
  const judge = async (desk: Desk): Promise<TriageResult> => {
    if (hasRun(desk)) return "job";
    await passUnmanaged(desk);
    return "nothing";
  };
  return triage(services, number, judge, { at });
}

interface Known {
  /** When the event happened, where GitHub says so. */
  at?: string;
  reacted?: Reaction;
}

async function triage(
  services: AppServices,
  number: number,
  judge: (desk: Desk) => Promise<TriageResult>,
  known: Known,
): Promise<void> {
  let thread = number;
  try {
    const found = await services.repository.reading(async () => {
      // A job that is at work sees the event by itself. Answering beside it could answer twice.
      const desk = await openDesk(services, number);
      thread = desk?.store.number ?? number;
      return desk && { desk, verdict: await judge(desk) };
    });
    if (!found || found.verdict === "nothing") return;
    if (found.verdict !== "job")
      return await answer(found.desk, found.verdict.input, found.verdict.response, known.reacted);
  } catch (error) {
    if (statusOfError(error) === 401) throw error;
    if (!(error instanceof NeedsJob)) services.log(`Left to a job: ${(error as Error).message}`);
  }
  await dispatchOnce(services, thread, known.at);
}

export async function answer(
  desk: Desk,
  input: Input | Unrecorded,
  response: Response,
  reacted?: Reaction,
): Promise<void> {
  const effects = answersTo(desk, input, response);
  // Past the day's few replies, an outsider cannot spend the installation's allowance on reactions either.
  if (!effects.some(([, { kind }]) => kind === "comment")) return;
  await deliver(
    desk,
    effects.filter(([, effect]) => effect.kind !== "reaction" || effect.content !== reacted),
  );
}

/** Applies the input to a copy of the journal that is never saved, and sees whether anything but an answer comes of it. */
async function weigh(desk: Desk, input: Input): Promise<TriageResult> {
  const { thread, services } = desk;
  if (thread.handled.has(input.key)) return "nothing";
  if (input.kind === "comment" && !commandIn(desk, input)) return "nothing";
  if (input.kind === "review" && !hasRun(desk)) return "nothing";
  const [access] = await Promise.all([accessOf(services.api, input.by), readTimelines(desk), desk.liveConfig()]);
  if (answeredInputs(desk).has(input.key)) return "nothing";
  const command = input.kind === "comment" ? commandIn(desk, input) : undefined;
  const name = command?.kind === "command" ? command.name : undefined;
  if (access !== "none" && input.kind !== "comment") return "job";
  if (access !== "none" && name !== undefined && name !== "help") {
    if (!isAtRestFor(desk, input) || (name === "run" && !desk.active)) return "job";
    await desk.current?.branch.refresh();
  }
  const length = (): number => thread.length + (desk.store.run?.state.length ?? 0);
  const before = length();
  const response = await apply(desk, input, [input]);
  if (response === LATER || length() !== before) return "job";
  if ("refused" in response || TELLS_ONLY.includes(name ?? "")) return { input, response };
  return response.reaction || response.reply ? "job" : "nothing";
}

/** Whether the journal stands as it would when a job came to this input. */
function isAtRestFor(desk: Desk, input: Input): boolean {
  const [first] = openInputs(desk);
  return !isUnattended(desk) && (first === undefined || first.key === input.key);
}

/** For a thread that no live job holds: whether one should. */
export function isUnattended({ thread, store: { run } }: Desk): boolean {
  return thread.holder !== undefined || (run !== undefined && statusOf(run.state) === "running");
}

/** The inputs that nobody has answered yet and that could matter, oldest first. */
export function openInputs(desk: Desk): Input[] {
  const answered = answeredInputs(desk);
  const matters = (input: Input): boolean =>
    input.kind === "comment" ? commandIn(desk, input) !== undefined : input.kind === "labeled" || hasRun(desk);
  return unhandledInputs(desk).filter((input) => !answered.has(input.key) && matters(input));
}

export async function readTimelines({ places }: Desk): Promise<void> {
  await Promise.all(places.filter(({ isRead }) => !isRead).map((timeline) => timeline.refresh()));
}

function commandIn({ current, site }: Desk, { body }: CommentInput): Parsed | undefined {
  return parseComment(body, site.prefixed, current ? ownWords(current.bundle) : []);
}

function hasRun({ store, thread }: Desk): boolean {
  return store.run !== undefined || thread.pending !== undefined;
}
