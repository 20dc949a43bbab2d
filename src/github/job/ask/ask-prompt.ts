import type { Config } from "../../../config/config.js";
import { statusOf } from "../../../engine/state.js";
import { ProblemError } from "../../../problem.js";
import { describeDiscussion, describeMessage } from "../../../steps/agent/discussion.js";
import { readInstructions } from "../../../steps/agent/instructions.js";
import type { PromptFiles } from "../../../steps/agent/prompt-files.js";
import { ifMissing } from "../../client/api.js";
import type { DecideContext } from "../../commands/input.js";
import { issueText } from "../../commands/issue-text.js";
import { findMarkdownProblem } from "../../commands/syntax/markdown-limits.js";
import { visibleText } from "../../commands/syntax/visible-text.js";
import { toInlinePost } from "../../discussion/posts.js";
import { DiscussionReader } from "../../discussion/reader.js";
import { statusComment } from "../../render/status.js";
import type { Services } from "../../services.js";
import { viewOf } from "../../thread/current-run.js";
import type { Ask } from "../../thread/events.js";
import { answerKey, keyInMarker } from "../../thread/markers.js";
import type { AskedFiles } from "./asked-files.js";

const MAX_EARLIER_QUESTIONS = 5;
const MAX_RUN_COMMENTS = 3;

type AskContext = DecideContext & { services: Services };

export interface AskPromptParts {
  ask: Ask;
  files: AskedFiles;
  config: Config;
  /** The default branch's tip. */
  rules: string;
  /** Where attachments may be kept. */
  scratch?: string;
  promptFiles: PromptFiles;
}

export async function buildAskPrompt(
  context: AskContext,
  { ask, files, config, rules, scratch, promptFiles }: AskPromptParts,
): Promise<string> {
  const { repository, catalog } = context.services;
  const description = await readDescriptions(context, ask);
  // The question's own links and attachments count as the description's do.
  const subject = { request: `${ask.text}\n\n${description}`, on: ask.on };
  const discussion = await new DiscussionReader(context.services, context.reader, scratch).read(subject);
  promptFiles.addFolder(discussion.folder);
  const background = [
    describeFiles(files),
    description && `# Description\n\n${description}`,
    // Questions in review threads, this one too, have their own sections below.
    ...describeDiscussion({
      ...discussion,
      messages: discussion.messages.filter(({ status }) => status === undefined),
    }),
    describeRun(context),
    describeEarlierQuestions(context),
    describeReviewThread(context, ask),
  ];
  const sections = [
    await readInstructions(await repository.snapshot(rules), config, promptFiles),
    catalog.files.read("internal/ask.md")?.trim(),
    ...background.map((section) => promptFiles.boundSection(section)),
    `# The question\n\n<question from="${ask.by}">\n${ask.text}\n</question>`,
  ];
  return promptFiles.shorten(`${sections.filter(Boolean).join("\n\n")}\n`);
}

function describeFiles({ commit, base, isFromFork }: AskedFiles): string {
  const lines = [
    `The current folder holds ${base === undefined ? "the default branch" : "the change"}, at commit ${commit}.`,
    base !== undefined && `\`git diff origin/${base}...HEAD\` shows what it changes.`,
    isFromFork && "It is from a fork, and nobody has approved it. Read it, and run none of its code.",
  ];
  return `# Files\n\n${lines.filter(Boolean).join(" ")}`;
}

/** Of the issue or pull request that the question is on, after that of its run's issue. */
async function readDescriptions({ services: { api }, store, reader }: AskContext, ask: Ask): Promise<string> {
  const parts: string[] = [];
  for (const number of new Set([store.number, ask.on])) {
    const issue = (await api.octokit.issues.get({ ...api.repo, issue_number: number }).catch(ifMissing))?.data;
    if (!issue) continue;
    const text = await issueText(api, reader.timeline(number), issue, ask.at);
    if ("problem" in text) throw new ProblemError(text.problem);
    const tag = issue.pull_request ? "pull-request" : "issue";
    const body = `${text.title}\n\n${text.body}`.trim();
    parts.push(`<${tag} number="${number}" state="${issue.state}">\n${body}\n</${tag}>`);
  }
  return parts.join("\n\n");
}

/** What people have before them when they ask why a step failed, or what a gate is about. */
function describeRun({ services, store, reader }: AskContext): string {
  const { current, thread } = store;
  if (!current) return "";
  const isAboutRun = (key = ""): boolean =>
    ["announcement", "stop", "completion", "report", "ci"].includes(thread.topics.get(key)?.kind ?? "");
  const comments = reader.timelines
    .flatMap((timeline) => reader.botComments(timeline))
    .filter(({ body }) => isAboutRun(keyInMarker(body ?? "")))
    .sort((a, b) => (a.id ?? 0) - (b.id ?? 0))
    .slice(-MAX_RUN_COMMENTS);
  const working = statusOf(current.run.state) === "running" ? { job: services.job } : undefined;
  const texts = [...comments.map(({ body }) => body ?? ""), statusComment(viewOf(store, reader.site), working)];
  const lead = "Towpath runs a workflow here. These are its latest comments, and last of all its status.";
  return ["# The run", lead, ...texts.map((text) => `<towpath>\n${readOwnText(text)}\n</towpath>`)].join("\n\n");
}

function describeEarlierQuestions({ store: { thread }, reader }: AskContext): string {
  const posted = reader.timelines.flatMap((one) => [...reader.botComments(one), ...reader.botInlineComments(one)]);
  const pairs = thread.endedAsks.slice(-MAX_EARLIER_QUESTIONS).flatMap(({ key, by, text }) => {
    const queued = thread.outbox.get(answerKey(key))?.effect;
    const unposted = queued?.kind === "thread-replies" ? queued.replies[0] : queued?.kind === "comment" && queued;
    const answer = (unposted || posted.find(({ body }) => keyInMarker(body ?? "") === answerKey(key)))?.body;
    const question = `<question from="${by}">\n${text}\n</question>`;
    return answer ? `${question}\n<answer>\n${readOwnText(answer)}\n</answer>` : [];
  });
  return pairs.length > 0 ? ["# Earlier questions", ...pairs].join("\n\n") : "";
}

/** Asking in a thread vouches for what stood in it then, as when the question is about another bot's review. */
function describeReviewThread({ reader }: AskContext, ask: Ask): string {
  const { inlineComments } = reader.timeline(ask.on);
  const items = inlineComments.filter(({ id, in_reply_to_id }) => (in_reply_to_id ?? id) === ask.thread);
  const posts = items.map((item) => toInlinePost(item, ask.on));
  const own = posts.findIndex(({ key }) => key === ask.key);
  const wasSeen = (index: number): boolean => Date.parse(items[index]?.updated_at ?? "") <= Date.parse(ask.at);
  const shown = posts.filter(
    (post, index) => index === own || (index < own && wasSeen(index) && !findMarkdownProblem(post.body)),
  );
  if (shown.length === 0) return "";
  const messages = shown.map(({ by, body, place }, index) =>
    describeMessage({ by, text: visibleText(body), place }, { showsHunk: index === 0 }),
  );
  return ["# The review thread", "The question was asked here, and is about these lines.", ...messages].join("\n\n");
}

function readOwnText(body: string): string {
  return body.replace(/^<!--.*?-->\n|\u2060/g, "");
}
