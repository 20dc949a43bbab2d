import { type GivenAccount, listAccounts } from "../../engine/accounts.js";
import { awaited, currentVisit, enclosingItems } from "../../engine/state.js";
import type { Problem } from "../../problem.js";
import { effectsAbout } from "../thread/state.js";
import { clip, folded, inline, paragraphs, quoted } from "./inert.js";
import { command, heading, mention, plural, type RunView, titleOf } from "./view.js";

const MAX_UNFOLDED_CHARACTERS = 1500;
const MAX_UNFOLDED_ACCOUNTS = 2;
const MAX_FOLDED_CHARACTERS = 10_000;

/** The accounts given since people were last shown a gate or the run's end. A gate that is posted anew repeats its own. */
export function listNewAccounts({
  state,
  thread,
  onGitHub,
}: Pick<RunView, "state" | "thread" | "onGitHub">): GivenAccount[] {
  const asking = awaited(state)?.asking;
  const wasPosted = ({ key }: { key: string }): boolean => thread.delivered.get(key) !== undefined;
  // Only a gate's announcement has rules.
  const gate = onGitHub.announcements.findLast((one) => one.rules && one.asking !== asking && wasPosted(one));
  const end = effectsAbout(thread, "completion").findLast((one) => one.runId === onGitHub.runId && wasPosted(one));
  return listAccounts(state, Math.max(gate?.asking ?? 0, end?.length ?? 0));
}

/** `lead` goes above a comment's commands, and `rest` below them. */
export function renderAccounts(view: RunView): { lead?: string; rest?: string } {
  const all = listNewAccounts(view);
  const told = all.filter(({ text, requestedBy }) => text || requestedBy);
  const answers = told.filter(({ requestedBy }) => requestedBy);
  // A step's first round says the most, and its last says what still holds. No item of a fan-out speaks for the others.
  const rounds = told.filter(({ visit }) => visit.key === told.at(-1)?.visit.key);
  const main = rounds.filter(
    (round, index) => index === 0 || (index === rounds.length - 1 && round.text !== rounds[0]?.text),
  );
  const isWhole = ({ visit }: GivenAccount): boolean => enclosingItems(view.state, visit.path).length === 0;
  const shown = answers.length > 0 ? answers.slice(-MAX_UNFOLDED_ACCOUNTS) : main.filter(isWhole);
  const lead = shown.map((account, index) => {
    const later = all.filter(({ after }) => after > account.after);
    if (index > 0 && !account.requestedBy && !account.unchanged)
      return paragraphs("**After its last round:**", quoted(clip(account.text ?? "", MAX_UNFOLDED_CHARACTERS)));
    return renderAccount(account, MAX_UNFOLDED_CHARACTERS, later);
  });
  const isCut = ({ text = "" }: GivenAccount): boolean => text.length > MAX_UNFOLDED_CHARACTERS;
  const others = told.filter((account) => !shown.includes(account));
  return { lead: paragraphs(...lead), rest: renderFolded(view, [...shown.filter(isCut), ...others.toReversed()]) };
}

function renderAccount(account: GivenAccount, limit: number, later: readonly GivenAccount[] = []): string {
  const { visit, text, requestedBy, unchanged } = account;
  const step = inline(titleOf(visit));
  const who = requestedBy?.map((name) => inline(name)).join(" and ");
  const said = text && quoted(clip(text, limit));
  if (!unchanged && !said) return `"${step}" has run again, in answer to ${who}.`;
  if (!unchanged) return paragraphs(`**The agent's ${who ? `answer to ${who}` : "summary"}** (${step}):`, said);
  const isAllIdle = later.every((other) => other.changed.length === 0);
  const fact = who
    ? `${isAllIdle ? "⚠️ " : ""}**"${step}" changed nothing** in answer to ${who}.`
    : `**"${step}" changed nothing.**`;
  return paragraphs(said ? `${fact} The agent says:` : fact, said);
}

/** `accounts` has the most important first. They are shown in the order in which they were given. */
function renderFolded(view: RunView, accounts: readonly GivenAccount[]): string | undefined {
  if (accounts.length === 0) return undefined;
  let room = MAX_FOLDED_CHARACTERS;
  const fitting = accounts.filter(({ text = "" }) => {
    room -= text.length + 100;
    return room >= 0;
  });
  const left = accounts.length - fitting.length;
  return folded(
    "What the agent said along the way",
    paragraphs(
      left > 0 &&
        `${plural(left, "earlier message")} did not fit here. \`towpath log --repo ${view.site.url.split("/").slice(-2).join("/")} ${view.number}\` has them all.`,
      ...fitting.sort((a, b) => a.after - b.after).map((account) => renderAccount(account, Infinity)),
    ),
  );
}

export function nothingToDoComment(view: RunView, { detail = "" }: Problem): string {
  const { state, onGitHub } = view;
  const visit = currentVisit(state);
  return paragraphs(
    heading("🤔", `${visit ? titleOf(visit) : "The run"}: the agent found nothing to do`),
    quoted(detail),
    `${mention(onGitHub.by)} Is that right? Anyone with write access can reply:`,
    nothingToDoChoices(view),
  );
}

export function nothingToDoChoices({ site }: RunView): string {
  return [
    `- ${command(site, "revise <what is missing>")} if the agent is wrong`,
    `- ${command(site, "cancel")} to end the run if it is right`,
  ].join("\n");
}
