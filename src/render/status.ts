import { awaited, currentVisit, isSuperseded, statusOf, type Visit } from "../engine/state.js";
import { rulesFor, whoMayDecide } from "../gates/approvers.js";
import type { JobId } from "../thread/events.js";
import { votesFor } from "../thread/state.js";
import { allSteps, childrenOf, type Step } from "../workflow/model.js";
import { laneLine, offers } from "./board.js";
import { decisionText } from "./checks.js";
import { code, inline, paragraphs } from "./inert.js";
import { command, duration, heading, plural, type RunView, short, spending, titleOf } from "./view.js";

export interface Working {
  job: JobId;
  progress?: string;
}

const MAX_ROWS = 60;
const CONTROL = [
  "if",
  "switch",
  "while",
  "do-while",
  "fan-out",
  "workflow",
  "round",
  "merge",
  "return",
  "slot",
  "fan-in",
];

/** The one comment that is edited in place. Edits notify nobody, so it mentions nobody. */
export function statusComment(view: RunView, working?: Working): string {
  const { state, berth } = view;
  const { usage } = state;
  const gate = awaited(state);
  const { decisions, actions } = offers(view, gate?.request.kind === "gate" ? gate : undefined);
  const spent = usage.calls > 0 && `${plural(usage.calls, "agent call")}, ${spending(usage)}`;
  const override =
    berth.override &&
    `⚠️ **Overridden** for ${code(short(berth.override.commit ?? ""))} by ${berth.override.by}: ${inline(berth.override.reason)}`;
  const footer = [`Run \`${berth.runId}\`, started by ${berth.by}`, spent].filter(Boolean).join(" · ");
  return paragraphs(
    ...lead(view, working),
    laneLine(view),
    [...decisions, ...actions].join("\n"),
    override,
    rows(view).join("\n"),
    `<sub>${footer}</sub>`,
  );
}

export function movedComment({ bundle }: RunView, pull: number): string {
  return paragraphs(heading("➡️", bundle.root.name), `The run carries on in #${pull}. Commands work there and here.`);
}

function lead(view: RunView, working: Working | undefined): string[] {
  const { site, state, bundle, berth, config } = view;
  const title = (icon: string, text: string): string => heading(icon, `${bundle.root.name}: ${text}`);
  const c = (text: string): string => command(site, text);
  const visit = awaited(state);
  if (visit?.request.kind === "questions")
    return [title("❓", "waiting for answers"), `Anyone with write access can reply with ${c("answer")}.`];
  if (visit?.request.kind === "gate") {
    const rules =
      berth.announcements.at(-1)?.rules ??
      rulesFor(config, visit.request.workflow, visit.stepId, visit.request.approvers);
    const votes = votesFor(berth, { asking: visit.asking, commit: view.head }).map(({ by }) => by);
    const tally =
      (rules.count ?? 1) > 1
        ? ` ${votes.length} of ${rules.count} so far${votes.length > 0 ? `: ${votes.join(", ")}` : ""}.`
        : "";
    return [
      title("✋", "waiting for a decision"),
      `**${inline(titleOf(visit))}** needs ${whoMayDecide(rules, code)}.${tally}`,
    ];
  }
  switch (statusOf(state)) {
    case "completed":
      return [title("✅", "finished")];
    case "failed":
      return [
        title("⚠️", "stopped"),
        `The latest comment says why. ${c("retry")} carries on, and ${c("cancel")} ends the run.`,
      ];
    case "paused":
      return [
        title("⏸️", "paused"),
        `The latest comment says why. ${c("continue")} carries on, and ${c("cancel")} ends the run.`,
      ];
    case "running": {
      if (!working) return [title("⏳", "waiting for a runner"), `If none starts, comment ${c("retry")}.`];
      const progress = working.progress ? ` Now: ${code(working.progress)}.` : "";
      return [
        title("⏳", "working"),
        `Nothing to do yet.${progress} [Watch the job](${site.url}/actions/runs/${working.job.runId}), or stop it with ${c("pause")} or ${c("cancel")}.`,
      ];
    }
    default:
      return [title("⏹️", statusOf(state)), `${c("run")} starts a new run.`];
  }
}

/** Steps done, then steps to come. A loop shows its latest round, and a fan-out's items share a row. */
function rows(view: RunView): string[] {
  const { state, bundle } = view;
  const groups = new Map<string, Visit[]>();
  for (const visit of state.visits.values()) {
    if (CONTROL.includes(visit.stepType) || visit.result?.status === "skipped" || isSuperseded(state, visit.path))
      continue;
    const site = visit.path.replace(/:\d+(?=:)/g, "");
    const group = groups.get(site) ?? [];
    groups.set(site, group);
    group.push(visit);
  }
  const done = [...groups.values()].map((visits) => row(view, visits));
  const coming = ["completed", "aborted", "cancelled"].includes(statusOf(state)) ? [] : toCome(view, bundle.root.steps);
  const all = [
    ...done.slice(-MAX_ROWS),
    ...coming.slice(0, MAX_ROWS).map((step) => `- ▫️ ${inline(step.name ?? step.id)}`),
  ];
  if (done.length > MAX_ROWS) all.unshift(`- ${plural(done.length - MAX_ROWS, "earlier step")}`);
  if (coming.length > MAX_ROWS) all.push(`- ${plural(coming.length - MAX_ROWS, "later step")}`);
  return all;
}

function row({ state }: RunView, visits: readonly Visit[]): string {
  const visit = visits.find(({ result }) => result?.status !== "completed") ?? (visits.at(-1) as Visit);
  const { result, usage } = visit;
  const bad = result?.status === "failed" || result?.status === "aborted" || result?.verdict === "rejected";
  const halted = statusOf(state) !== "running" && !(awaited(state) === visit);
  const icon = bad
    ? "❌"
    : result
      ? "✅"
      : awaited(state) === visit
        ? "✋"
        : halted || (visit.stale && visit !== currentVisit(state))
          ? "▫️"
          : "⏳";
  const seconds =
    visit.endedAt && visit.stepType === "shell" ? (Date.parse(visit.endedAt) - Date.parse(visit.startedAt)) / 1000 : 0;
  const facts = [
    visits.length > 1 && `${visits.filter((item) => item.result).length} of ${visits.length} items`,
    visit.stepType === "gate"
      ? result && `${inline(decisionText(visit))}${result.commit ? ` at ${code(short(result.commit))}` : ""}`
      : result?.verdict,
    visit.stale && "out of date",
    usage && result && visits.length === 1 && spending(usage),
    seconds >= 5 && duration(seconds),
    result?.unchecked && "result unchecked",
    ...(result?.notes ?? []).map((note) => inline(note)),
  ];
  return [`- ${icon} ${inline(titleOf(visit))}`, ...facts].filter(Boolean).join(" · ");
}

/** The steps that are sure to come or may still come. Branches that were not taken are left out. */
function toCome({ state }: RunView, steps: readonly Step[]): Step[] {
  const seen = new Set(
    [...state.visits.values()].filter(({ path }) => !isSuperseded(state, path)).map(({ stepId }) => stepId),
  );
  const wasSeen = (list: readonly Step[]): boolean => [...allSteps(list)].some(({ id }) => seen.has(id));
  const walk = (list: readonly Step[]): Step[] =>
    list
      .slice(
        Math.max(
          0,
          list.findLastIndex(({ id }) => seen.has(id)),
        ),
      )
      .flatMap((step): Step[] => {
        const branches =
          step.type === "if"
            ? [step.whenTrue, step.whenFalse]
            : step.type === "switch"
              ? [...step.cases.values(), step.otherwise]
              : [childrenOf(step)];
        if (!CONTROL.includes(step.type) || step.type === "workflow") return seen.has(step.id) ? [] : [step];
        return branches.filter((branch) => !seen.has(step.id) || wasSeen(branch)).flatMap(walk);
      });
  return walk(steps);
}
