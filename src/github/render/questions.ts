import { optionLetter } from "../../engine/answers.js";
import type { Question } from "../../engine/events.js";
import type { Exchange, Visit } from "../../engine/state.js";
import { clip, folded, inline, paragraphs, quoted } from "./inert.js";
import { command, heading, mention, plural, type RunView, type Site, titleOf } from "./view.js";

function questionText({ text, options, recommended }: Question, index: number): string {
  const lines = options.map(
    (option, at) =>
      `- **${index + 1}${optionLetter(at)}** ${inline(option)}${at === recommended ? " (recommended)" : ""}`,
  );
  return [`**${index + 1}.** ${inline(text, 1500)}`, ...lines].join("\n");
}

function howToAnswer(site: Site, questions: readonly Question[], open: readonly number[]): string {
  const example = open
    .slice(0, 2)
    .map((index, at) =>
      questions[index]?.options.length && at === 0 ? `${index + 1}a` : `${index + 1}: your own words`,
    );
  const advised = open.some((index) => questions[index]?.recommended !== undefined);
  const own = `like ${command(site, `answer ${example.join(" ")}`)}`;
  return advised
    ? `Reply ${command(site, "answer recommended")} to take the advice, or give your own answers, ${own}.`
    : `Reply ${own}.`;
}

export function questionsComment({ site, onGitHub }: RunView, visit: Visit, questions: readonly Question[]): string {
  const said = visit.work?.summary;
  return paragraphs(
    heading("❓", `${titleOf(visit)}: ${plural(questions.length, "question")}`),
    `${mention(onGitHub.by)} ${howToAnswer(site, questions, [...questions.keys()])}`,
    ...questions.map(questionText),
    said && folded("What the agent said", quoted(clip(said, 3000))),
  );
}

export function openQuestionsReply(
  site: Site,
  questions: readonly Question[],
  answers: ReadonlyMap<number, Exchange>,
): string {
  const open = [...questions.keys()].filter((index) => !answers.has(index));
  return paragraphs(
    "Understood so far:",
    listAnswers(answers),
    `To change one, answer it again. ${howToAnswer(site, questions, open)} Still open:`,
    ...open.map((index) => questionText(questions[index] as Question, index)),
  );
}

export function answersNote(answers: ReadonlyMap<number, Exchange>): string {
  return paragraphs(heading("💬", "Your answers, as understood"), listAnswers(answers));
}

function listAnswers(answers: ReadonlyMap<number, Exchange>): string {
  return [...answers]
    .sort(([a], [b]) => a - b)
    .map(([index, { question, answer }]) => `- **${index + 1}.** ${inline(question, 100)} → ${inline(answer, 300)}`)
    .join("\n");
}
