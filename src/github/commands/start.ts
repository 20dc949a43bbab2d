import { createHash } from "node:crypto";
import { posix } from "node:path";
import { CONFIG_PATH, type Config } from "../../config/config.js";
import { inPackage, packageOf } from "../../config/packages.js";
import { FORMAT } from "../../engine/events.js";
import { statusOf } from "../../engine/state.js";
import { STEP_TYPES } from "../../methods/step-registry.js";
import { type Problem, problemOf } from "../../problem.js";
import { nameFeatureFolder } from "../../slug.js";
import { findVerdictInputs } from "../../workflow/calls.js";
import { resolveInputs } from "../../workflow/inputs.js";
import { loadBundle, projectIntegration } from "../../workflow/load.js";
import type { Bundle, Workflow } from "../../workflow/model.js";
import { encode, fromPlain, type Json, mapping, type Value } from "../../workflow/value.js";
import { ifMissing } from "../client/api.js";
import { defaultTip } from "../client/default-branch.js";
import { labelNames, startLabel } from "../client/label-names.js";
import { hasOtherWorkflows } from "../client/workflow-files.js";
import { paragraphs } from "../render/inert.js";
import { problemComment } from "../render/replies.js";
import { command } from "../render/view.js";
import type { StartRequest } from "../thread/events.js";
import { reopenStaleWork } from "../thread/staleness.js";
import type { ThreadStore } from "../thread/store.js";
import { chooseBase } from "./base-choice.js";
import {
  type CommandContext,
  type DecideContext,
  type Input,
  type InputResponse,
  refuse,
  workflowOfLabel,
} from "./input.js";
import { issueText } from "./issue-text.js";
import { chooseBranch } from "./placement.js";
import {
  findApprovalsAtStake,
  findEarlierWords,
  findEarlierWork,
  foldAwayLastRun,
  keepsOwnBranch,
  retireLastPull,
} from "./restart.js";
import { parseArguments, unclear } from "./syntax/arguments.js";
import { visibleText } from "./syntax/visible-text.js";
import { replacesOtherRun } from "./withdraw.js";

export async function startByLabel(context: DecideContext, input: Input & { label: string }): Promise<InputResponse> {
  const { store, reader } = context;
  const { by, at, on, label } = input;
  if (on !== store.number) {
    return refuse(
      "label.not-here",
      `This pull request belongs to the run on #${store.number}, so the label starts nothing.`,
      `Send ${command(reader.site, "help")} to see what that run takes.`,
    );
  }
  return tryStart(context, { workflow: workflowOfLabel(label) || undefined, inputs: {}, by, at, on, label }, input);
}

export async function startByComment(context: CommandContext): Promise<InputResponse> {
  const { input } = context;
  const { line, text } = context.command;
  const given = parseArguments(line);
  if ("problem" in given) return { refused: given.problem };
  if (given.words.length > 1) return { refused: unclear(`"${given.words[1]}" is not a \`key=value\` pair.`).problem };
  const { by, at, on } = input;
  const more = visibleText(text.slice(line.length)) || undefined;
  return tryStart(
    context,
    { workflow: given.words[0]?.toLowerCase(), inputs: given.inputs, text: more, by, at, on },
    input,
  );
}

/** Problems that no change to the repository would fix, so the request is not kept. */
const FINAL = [
  "issue.closed",
  "issue.not-found",
  "pull.fork",
  "pull.default-branch",
  "pull.other-base",
  "pull.replaced",
  "run.approved",
  "command.bad-input",
];

/** Begins a run. If something must be fixed first, the request is kept for `/retry` and the cause is posted. */
export async function tryStart(
  context: DecideContext,
  request: StartRequest,
  cause: { key: string; on: number },
): Promise<InputResponse> {
  const { store, reader } = context;
  await reopenIfRetargeted(store, request);
  if (store.active) {
    return refuse(
      "run.active",
      "A run is under way here already.",
      `Send ${command(reader.site, "cancel")} first to start another.`,
    );
  }
  const outcome = await begin(context, request).catch((error) => ({ problem: problemOf(error) }));
  if (!("problem" in outcome)) return outcome;
  const { problem } = outcome;
  if (FINAL.includes(problem.code)) return { refused: problem };
  store.record({ type: "requested", request, problem });
  const body = problemComment(reader.site, "The run cannot start yet", problem, request.by);
  store.enqueue(`unstarted-${cause.key}`, { kind: "comment", on: cause.on, body });
  return { reaction: "confused" };
}

/** A new run would leave the finished one's pull request green, though its base has just changed its diff. */
async function reopenIfRetargeted(
  { current, thread, commentTarget }: ThreadStore,
  { on }: StartRequest,
): Promise<void> {
  if (!current?.onGitHub.retargeted || thread.pullClosed || on === commentTarget) return;
  if (statusOf(current.run.state) === "completed") await reopenStaleWork(current);
}

async function begin(
  { services, store, reader }: DecideContext,
  request: StartRequest,
): Promise<InputResponse | { problem: Problem }> {
  const { api, repository, catalog } = services;
  // Once the issue is gone, its pull request is all that says what is wanted.
  const issue_number = reader.timeline(store.number).isGone ? request.on : store.number;
  const [live, rules, found] = await Promise.all([
    reader.liveConfig(),
    defaultTip(services),
    api.octokit.issues.get({ ...api.repo, issue_number }).catch(ifMissing),
  ]);
  if (!found) {
    const next = "Start the run on an open issue or pull request.";
    return { problem: { code: "issue.not-found", message: `#${issue_number} is gone.`, next } };
  }
  const issue = found.data;
  // A closed pull request may have been replaced, which says more than that it is closed.
  if (issue.state !== "open" && store.thread.kind === "issue")
    return { problem: { code: "issue.closed", message: `#${issue.number} is closed.`, next: "Reopen it first." } };
  if ("problem" in live) return live;
  const labels = labelNames(issue);
  const chosen = packageOf(live.config, labels);
  if ("problem" in chosen) return chosen;
  const config = inPackage(live.config, chosen.name);
  const part =
    config.package === undefined ? null : { name: config.package, root: config.packages[config.package]?.root ?? "." };
  const scheduled = request.task === undefined ? undefined : config.tasks[request.task];
  const text = scheduled ?? (await issueText(api, reader.timeline(issue.number), issue, request.at));
  if ("problem" in text) return text;
  const choice = await chooseBranch(services, store, request.on, text.title);
  if ("problem" in choice) return choice;

  const { files } = await repository.rules(rules);
  const id = request.workflow ?? scheduled?.workflow ?? config.workflow;
  const loaded = loadBundle({ id }, { project: files, catalog: catalog.files }, STEP_TYPES);
  if ("problem" in loaded) return loaded;
  const { root } = loaded.bundle;
  const atStake = findApprovalsAtStake(store, reader.site, choice, root);
  if (atStake) return { problem: atStake };
  const based = await chooseBase(services, reader.site, { request, config, workflow: root, choice });
  if ("problem" in based) return based;
  const asked = [text.body, request.text].filter(Boolean).join("\n\n");
  const body =
    asked && part ? `${asked}\n\nThis is for the package "${part.name}", in the folder ${part.root}.` : asked;
  const filled = fillInputs(loaded.bundle, { ...request, inputs: based.inputs }, config, { title: text.title, body });
  if ("problem" in filled) return filled;
  const resolved = resolveInputs(root, filled.given, { integration: config.agent ?? projectIntegration(files) });
  if ("problem" in resolved) {
    if (resolved.missing.length === 0) return resolved;
    const example = command(reader.site, `retry ${resolved.missing.map((name) => `${name}="…"`).join(" ")}`);
    return { problem: { ...resolved.problem, next: `Give it with ${example}.`, saysHowToResume: true } };
  }

  const runId = createHash("sha256")
    .update(`${store.number} ${store.thread.runs} ${request.at}`)
    .digest("hex")
    .slice(0, 8);
  const about = {
    number: issue.number,
    title: text.title,
    body,
    text: `${text.title}\n\n${body}`.trim(),
    labels,
    type: issue.type?.name ?? null,
  };
  const { featureDir, branch, pull } = choice;
  const ownBranch = choice.ownBranch || keepsOwnBranch(store, choice, root);
  const where = { branch, pull, ownBranch, foundDraft: (choice.isDraft && !ownBranch) || undefined };
  // A folder that a pull request already has stays where it is.
  const isNew = featureDir === (await nameFeatureFolder(store.number, text.title));
  const feature_dir = part && isNew ? posix.join(part.root, featureDir) : featureDir;
  // Closing an issue starts a job only when it has one of our labels, and removing the label is a way to cancel.
  const label = request.label ?? (store.thread.kind === "issue" ? startLabel(id) : undefined);
  const replacesOther = replacesOtherRun(store, root.id) || undefined;
  const oneOff = (request.oneOff && !where.ownBranch && !replacesOther) || undefined;
  const earlier = findEarlierWork(store, choice, root);
  const { answers, formerPull } = findEarlierWords(store, choice);
  const known = { formerPull, withoutWorkflows: !hasOtherWorkflows(files) || undefined };
  foldAwayLastRun(store, reader);
  retireLastPull(store, choice, request.by);
  store.begin(
    {
      ...where,
      ...based.placement,
      ...known,
      runId,
      by: request.by,
      title: text.title,
      label,
      rules,
      replacesOther,
      oneOff,
    },
    {
      type: "started",
      format: FORMAT,
      runId,
      workflow: loaded.source,
      inputs: encode(resolved.inputs),
      typed: filled.typed,
      untrusted: filled.untrusted,
      roots: encode(
        fromPlain({ context: { feature_dir, package: part, base: `origin/${based.placement.base}` }, issue: about }),
      ),
      config: config as unknown as Json,
      earlier,
      answers,
    },
  );
  if (label && !labels.includes(label)) store.enqueue(`label-${runId}`, { kind: "label", name: label });
  if (choice.pull) await store.current?.branch.refresh();
  const early = filled.verdicts.map((name) => `\`${name}\``).join(", ");
  const withoutVerdicts =
    early && `The run has started without ${early}: a verdict counts only while its gate is waiting.`;
  return { reaction: "rocket", reply: paragraphs(withoutVerdicts, based.note) || undefined };
}

interface Filled {
  given: Map<string, Value>;
  typed: string[];
  untrusted: string[];
  /** Typed verdicts, which were left out. */
  verdicts: string[];
}

function fillInputs(
  bundle: Bundle,
  request: StartRequest,
  config: Config,
  issue: { title: string; body: string },
): Filled | { problem: Problem } {
  const { root } = bundle;
  const names = Object.keys(request.inputs);
  const unknown = names.filter((name) => !root.inputs.has(name));
  if (unknown.length > 0) return { problem: unknownInputs(root, unknown) };
  const fixed = fixedInputs(root, names);
  if (fixed) return { problem: fixed };
  const verdicts = names.filter((name) => findVerdictInputs(bundle).has(name));
  const typed = names.filter((name) => !verdicts.includes(name));
  const configured = { ...config.workflows[root.id]?.inputs, ...config.tasks[request.task ?? ""]?.inputs };
  const given = new Map(mapping(Object.fromEntries(Object.entries(configured).map(([name, v]) => [name, String(v)]))));
  for (const name of typed) given.set(name, request.inputs[name] as string);

  const open = [...root.inputs].filter(([name, input]) => !given.has(name) && input.type === "string" && !input.enum);
  const needed = open.filter(([, input]) => input.required && input.default === undefined);
  const [target, definition] =
    open.find(([name]) => name === "spec") ?? (needed.length === 1 && !given.has("spec") ? needed[0] : undefined) ?? [];
  if (target === undefined) return { given, typed, untrusted: [], verdicts };
  if (issue.body === "" && definition?.required) {
    const message = "There is no description, so the agent would have only a title to work from.";
    return { problem: { code: "issue.empty", message, next: "Edit the description to say what you want." } };
  }
  given.set(target, `${issue.title}\n\n${issue.body}`.trim());
  return { given, typed, untrusted: [target], verdicts };
}

export function unknownInputs(workflow: Workflow, names: readonly string[]): Problem {
  const known = [...workflow.inputs.keys()].map((name) => `\`${name}\``).join(", ");
  return {
    code: "command.bad-input",
    message: `The workflow "${workflow.id}" has no input ${names.map((name) => `"${name}"`).join(" or ")}.`,
    next: known ? `Send the command again with its inputs: ${known}.` : "Send the command again without inputs.",
  };
}

export function fixedInputs(workflow: Workflow, names: readonly string[]): Problem | undefined {
  const name = names.find((typed) => workflow.inputs.get(typed)?.configOnly);
  if (name === undefined) return undefined;
  const next = `Set it under \`workflows.${workflow.id}.inputs\` in ${CONFIG_PATH}.`;
  return {
    code: "command.bad-input",
    message: `"${name}" is the repository's policy, so a comment cannot set it.`,
    next,
  };
}
