import { isWaitingForCi } from "../engine/ci-wait.js";
import type { Access } from "../engine/gates/approvers.js";
import { statusOf } from "../engine/state.js";
import { type Api, statusOfError } from "../github/client/api.js";
import { accessOf } from "../github/client/people.js";
import { addReaction } from "../github/client/reactions.js";
import { ownWords } from "../github/commands/act.js";
import { isTrustedApp } from "../github/commands/app-label.js";
import { apply, unhandledInputs } from "../github/commands/apply.js";
import { answerNonCommand } from "../github/commands/hint.js";
import {
  type CommentInput,
  type DecideContext,
  type Input,
  type InputResponse,
  inputsOf,
  LATER,
  type Unrecorded,
} from "../github/commands/input.js";
import { answeredByApp, answersTo, reactionTo } from "../github/commands/replies.js";
import { type Parsed, parseComment } from "../github/commands/syntax/parse-comment.js";
import { isLeasedToOther } from "../github/job/lease.js";
import { deliver } from "../github/publish/deliver.js";
import { removeSpentLabels } from "../github/publish/start-labels.js";
import { passUnmanaged } from "../github/publish/unmanaged.js";
import type { Site } from "../github/render/view.js";
import { NeedsJob } from "../github/services.js";
import { listNewBaseChanges } from "../github/thread/base-changes.js";
import type { CurrentRun } from "../github/thread/current-run.js";
import type { Reaction } from "../github/thread/events.js";
import { type Located, locate } from "../github/thread/locate.js";
import { ThreadReader } from "../github/thread/reader.js";
import { needsAnswerNow } from "../github/thread/run-standing.js";
import type { ThreadStore } from "../github/thread/store.js";
import { dispatchOnce } from "./dispatch-once.js";
import type { AppServices } from "./repositories.js";

/** What an event calls for. An answer is one that a job would have given without recording anything else. */
type TriageResult = "nothing" | "job" | { input: Input; response: InputResponse };

/** A thread that no job holds. What the App records in it is never saved. */
type IdleThread = DecideContext & Located;

const TELLS_ONLY: readonly string[] = ["status", "help"];

/** Reacts to a command before anything is known of its run. Returns the reaction, if it made one. */
export async function acknowledge(services: AppServices, input: CommentInput): Promise<Reaction | undefined> {
  if (parseComment(input.body, false)?.kind !== "command") return undefined;
  return react(services.api, ThreadReader.withoutJournal(services, input.on), undefined, input);
}

async function react(
  api: Api,
  reader: ThreadReader,
  current: CurrentRun | undefined,
  input: CommentInput,
): Promise<Reaction | undefined> {
  const [access] = await Promise.all([accessOf(api, input.by), reader.liveConfig()]);
  const command = commandIn(current, reader.site, input);
  if (access === "none" || command?.kind !== "command") return undefined;
  const content = TELLS_ONLY.includes(command.name) ? "+1" : "eyes";
  const reaction = reactionTo(input, content);
  // Only once: the command must not wait for a reaction that GitHub holds up.
  if (reaction) await addReaction(api, reaction, { once: true });
  return content;
}

/** A comment or a review, as its webhook gave it. */
export function hearInput(services: AppServices, input: Input, reacted?: Reaction): Promise<void> {
  const assess = async (context: DecideContext): Promise<TriageResult> => {
    const result = await tryInput(context, input);
    // Only the journal tells that one of the workflow's own words is a command.
    if (result === "job" && input.kind === "comment" && !reacted)
      await react(services.api, context.reader, context.store.current, input);
    return result;
  };
  return triage(services, input.on, assess, { at: input.at, reacted });
}

/** A comment without a command. It starts a job only if it is an answer to open questions. */
export function hearNonCommand(services: AppServices, input: CommentInput): Promise<void> {
  return triage(services, input.on, (context) => tryHint(context, input), { at: input.at, isOptional: true });
}

async function tryHint(context: DecideContext, input: CommentInput): Promise<TriageResult> {
  const { store, reader } = context;
  const { active } = store;
  if (!active || input.review) return "nothing";
  await reader.readOnce();
  const before = active.run.state.length;
  const response = await answerNonCommand(context, input);
  if (active.run.state.length !== before) return "job";
  return response ? { input, response } : "nothing";
}

export interface Change {
  action: "labeled" | "unlabeled" | "closed";
  by: string;
  /** It happened then or later. The webhook does not say which event of the timeline it is. */
  since: string;
}

export function hearChange(services: AppServices, number: number, { action, by, since }: Change): Promise<void> {
  const known: Known = {};
  const assess = async (context: DecideContext): Promise<TriageResult> => {
    const { store, reader } = context;
    if (action !== "labeled" && !hasRun(store)) return "nothing";
    await reader.readOnce();
    const isChange = ({ kind }: Input): boolean => ["labeled", "unlabeled", "closed"].includes(kind);
    const open = openInputs(context).filter(isChange);
    known.at = open.findLast(({ at }) => Date.parse(at) >= Date.parse(since))?.at;
    const label = open.findLast((input) => input.kind === "labeled" && input.by === by);
    if (label) return tryInput(context, label);
    if (open.length > 0) return "job";
    // The timeline may be slower than the webhook.
    const shown = inputsOf(reader.timelines, []).some(
      (input) => isChange(input) && Date.parse(input.at) >= Date.parse(since),
    );
    return shown ? "nothing" : "job";
  };
  return triage(services, number, assess, known);
}

/** A push, a new base, a dismissed review or the end of CI: a run must look at it, and any other pull request only gets its roll-up. */
export function hearBranch(services: AppServices, number: number, at?: string): Promise<void> {
  const assess = async (thread: IdleThread): Promise<TriageResult> => {
    if (hasRun(thread.store)) return "job";
    await passUnmanaged(services, thread);
    return "nothing";
  };
  return triage(services, number, assess, { at });
}

/** The end of CI on a person's pull request matters only to a run that takes CI as its checks. */
export function hearCi(services: AppServices, number: number, at?: string): Promise<void> {
  const assess = async ({ store: { run } }: IdleThread): Promise<TriageResult> =>
    run && isWaitingForCi(run.state) ? "job" : "nothing";
  return triage(services, number, assess, { at });
}

interface Known {
  /** When the event happened, where GitHub says so. */
  at?: string;
  reacted?: Reaction;
  /** If the App cannot tell what the event calls for, no job is started to find out. */
  isOptional?: boolean;
}

async function triage(
  services: AppServices,
  number: number,
  assess: (thread: IdleThread) => Promise<TriageResult>,
  known: Known,
): Promise<void> {
  let thread = number;
  try {
    const found = await services.repository.reading(async () => {
      // A job that is at work sees the event by itself. Answering beside it could answer twice.
      const context = await openIdleThread(services, number);
      thread = context?.store.number ?? number;
      return context && { context, result: await assess(context) };
    });
    if (!found || found.result === "nothing") return;
    if (found.result !== "job")
      return await answer(found.context, found.result.input, found.result.response, known.reacted);
  } catch (error) {
    if (statusOfError(error) === 401) throw error;
    if (known.isOptional) return services.log(`Passed over: ${(error as Error).message}`);
    if (!(error instanceof NeedsJob)) services.log(`Left to a job: ${(error as Error).message}`);
  }
  await dispatchOnce(services, thread, known.at);
}

/** Undefined while a job holds the thread. */
export async function openIdleThread(services: AppServices, number: number): Promise<IdleThread | undefined> {
  const located = await locate(services, number);
  if (await isLeasedToOther(services, located.store)) return undefined;
  return { ...located, services, reader: new ThreadReader(services, located.store) };
}

export async function answer(
  { services, store, reader }: DecideContext,
  input: Input | Unrecorded,
  response: InputResponse,
  reacted?: Reaction,
): Promise<void> {
  const effects = answersTo(store.thread, reader, input, response);
  // Past the day's few replies, an outsider cannot spend the installation's allowance on reactions either.
  if (effects.every(({ effect }) => effect.kind === "reaction")) return;
  const obstacles = await deliver(
    services,
    store,
    reader,
    effects.filter(({ effect }) => effect.kind !== "reaction" || effect.content !== reacted),
  );
  for (const obstacle of obstacles) if (obstacle.kind === "publishing-failed") throw obstacle.error;
  if (input.kind !== "labeled") return;
  store.note({ type: "handled", key: input.key });
  await removeSpentLabels(services, store, reader);
}

/** Applies the input to a copy of the journal that is never saved, and sees whether anything but an answer comes of it. */
async function tryInput(context: DecideContext, input: Input): Promise<TriageResult> {
  const { services, store, reader } = context;
  const { thread } = store;
  if (thread.handled.has(input.key)) return "nothing";
  if (input.kind === "comment" && !commandIn(store.current, reader.site, input)) return tryHint(context, input);
  if (input.kind === "review" && !hasRun(store)) return "nothing";
  const [access] = await Promise.all([accessOfSender(context, input), reader.readOnce(), reader.liveConfig()]);
  if (answeredByApp(services.app, reader)(input)) return "nothing";
  const command = input.kind === "comment" ? commandIn(store.current, reader.site, input) : undefined;
  const name = command?.kind === "command" ? command.name : undefined;
  if (access !== "none" && input.kind !== "comment") return "job";
  if (access !== "none" && name !== undefined && name !== "help") {
    if (!isAtRestFor(context, input) || (name === "run" && !store.active)) return "job";
    await store.current?.branch.refresh();
  }
  const length = (): number => thread.length + (store.run?.state.length ?? 0);
  const before = length();
  const response = await apply(context, input, [input]);
  if (response === LATER || length() !== before) return "job";
  if ("refused" in response || TELLS_ONLY.includes(name ?? "")) return { input, response };
  return response.reaction || response.reply ? "job" : "nothing";
}

async function accessOfSender({ services, reader }: DecideContext, input: Input): Promise<Access> {
  if (input.kind !== "labeled" || !input.byApp) return accessOf(services.api, input.by);
  const live = await reader.liveConfig();
  return "problem" in live || isTrustedApp(live.config, input.by) ? "write" : "none";
}

/** Whether the journal stands as it would when a job came to this input. */
function isAtRestFor(context: DecideContext, input: Input): boolean {
  const [first] = openInputs(context);
  if (listNewBaseChanges(context.store, context.reader).length > 0) return false;
  return !isUnattended(context.store) && (first === undefined || first.key === input.key);
}

/** For a thread that no live job holds: whether one should. */
export function isUnattended({ thread, run }: ThreadStore): boolean {
  const isRunning = run !== undefined && statusOf(run.state) === "running" && !thread.waits.run;
  return thread.holder !== undefined || needsAnswerNow(thread) || isRunning;
}

/** The inputs that nobody has answered yet and that could matter, oldest first. */
export function openInputs(context: DecideContext): Input[] {
  const { services, store, reader } = context;
  const isAnswered = answeredByApp(services.app, reader);
  const matters = (input: Input): boolean =>
    input.kind === "comment"
      ? commandIn(store.current, reader.site, input) !== undefined
      : input.kind === "labeled" || hasRun(store);
  return unhandledInputs(context).filter((input) => !isAnswered(input) && matters(input));
}

function commandIn(current: CurrentRun | undefined, site: Site, { body }: CommentInput): Parsed | undefined {
  return parseComment(body, site.prefixed, current ? ownWords(current.bundle) : []);
}

function hasRun({ run, thread }: ThreadStore): boolean {
  return run !== undefined || thread.pending !== undefined;
}
