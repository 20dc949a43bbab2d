import { cost } from "../../engine/cost-text.js";
import type { Usage } from "../../engine/events.js";
import type { AskOutcome } from "../job/ask/ask-agent.js";
import type { Ask } from "../thread/events.js";
import { block, clip, inline, paragraphs } from "./inert.js";
import { refusalReply } from "./replies.js";
import { command, commitLink, mention, plural, type Site, spending } from "./view.js";

const MAX_ANSWER_CHARACTERS = 40_000;
const MAX_QUESTION_CHARACTERS = 120;

/** `total` is what all the questions on the issue and its pull request have used, with this one. */
export function askReply(site: Site, ask: Ask, outcome: AskOutcome, total: Usage): string {
  const { usage, commit, priceNote } = outcome;
  const facts = [
    "answer" in outcome && commit && `An agent's answer, from reading ${commitLink(site, commit)}. Nothing was changed`,
    usage.calls > 0 && spending(usage),
    usage.calls > 0 && total.calls > usage.calls && describeAskUsage(total),
    priceNote && inline(priceNote),
  ].filter(Boolean);
  const footer = facts.length > 0 && `<sub>${facts.join(" · ")}</sub>`;
  if ("problem" in outcome) {
    const { message, next } = outcome.problem;
    const told = {
      message: `Your question has no answer. ${message}`,
      next: `${next} Then send ${command(site, "ask")} again.`.trim(),
    };
    return paragraphs(refusalReply(ask.by, { ...outcome.problem, ...told }), footer);
  }
  // Other comments may have come between a question and its answer.
  const question = inline(ask.text.replace(/^>.*\n+/gm, ""), MAX_QUESTION_CHARACTERS);
  const isCut = outcome.answer.length > MAX_ANSWER_CHARACTERS;
  return paragraphs(
    ask.thread === undefined && `> ${mention(ask.by)} asked: ${question}`,
    block(clip(outcome.answer, MAX_ANSWER_CHARACTERS)),
    isCut && "_The rest of the answer did not fit in a comment. Ask for the part that you need._",
    footer,
  );
}

export function describeAskUsage(usage: Usage): string | undefined {
  return usage.calls > 0 ? `${plural(usage.calls, "question")} asked here: ${cost(usage)}` : undefined;
}
