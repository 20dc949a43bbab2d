import { Argument, type Command, Option } from "commander";
import { describeSkip } from "../../local-github/index.js";
import { nodeId } from "../../local-github/json/accounts.js";
import type { Stage } from "../stage.js";
import { Story } from "../story.js";
import { toArgv, wholeNumber } from "./arguments.js";
import { addInlineComment, attachFiles, attachOption, parseLines } from "./discussion-options.js";
import { pushChange } from "./push.js";
import { PlayError, type Terminal } from "./terminal.js";
import { findThread } from "./thread.js";
import { describeJob, describeThread } from "./thread-text.js";

const VERDICTS = { approve: "APPROVE", "request-changes": "REQUEST_CHANGES", comment: "COMMENT" };

const commentId = wholeNumber(Number.MAX_SAFE_INTEGER);

function parseBody(text: string) {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new PlayError(`The body is not JSON: ${(error as Error).message}`);
  }
}

export function addPeopleCommands(program: Command, terminal: Terminal, stage: Stage) {
  const { github, repo } = stage;
  const { params } = repo;
  const user = () => new Option("--as <user>", "who does it").choices(Object.keys(github.tokens)).default("writer");
  const place = () =>
    new Option("--on <number>", "the issue or pull request, if not the newest").argParser(wholeNumber());
  const onThread = (name: string) => program.command(name).addOption(user()).addOption(place());

  program
    .command("issue")
    .description("open an issue")
    .argument("<title>")
    .argument("[body]", "default: standard input")
    .option("--label <names...>", "such as towpath, which starts a run")
    .addOption(user())
    .addOption(attachOption())
    .action(async (title, text, { label: labels, attach, as }) => {
      const body = attachFiles(stage, terminal, text ?? String(await terminal.readInput()), attach);
      const { data } = await github.client(as).issues.create({ ...params, title, body, labels });
      terminal.print(`Opened issue #${data.number}: ${data.html_url}`);
    });

  onThread("label")
    .description("add or remove a label")
    .argument("<name>")
    .option("--remove", "remove it")
    .action(async (name, { remove, on, as }) => {
      const issue_number = (await findThread(stage, on)).number;
      const { issues } = github.client(as);
      if (remove) await issues.removeLabel({ ...params, issue_number, name });
      else await issues.addLabels({ ...params, issue_number, labels: [name] });
      terminal.print(remove ? `Removed ${name} from #${issue_number}.` : `Labelled #${issue_number} ${name}.`);
    });

  onThread("comment")
    .description("comment, as with /approve")
    .argument("[text]", "default: standard input")
    .addOption(attachOption())
    .option("--thread <id>", "reply in this review thread; `show` prints the ids", commentId)
    .action(async (text, { attach, thread: comment_id, on, as }) => {
      const thread = await findThread(stage, on);
      const body = attachFiles(stage, terminal, await terminal.readText(text), attach);
      const { issues, pulls } = github.client(as);
      if (!comment_id) await issues.createComment({ ...params, issue_number: thread.number, body });
      else
        await pulls.createReplyForReviewComment({
          ...params,
          pull_number: thread.requirePull().number,
          comment_id,
          body,
        });
      terminal.print(`Commented on #${thread.number}.`);
    });

  onThread("review")
    .description("review the pull request")
    .addArgument(new Argument("<verdict>").choices(Object.keys(VERDICTS)))
    .argument("[text]")
    .option("--line <path:lines>", "put the text on this line of the diff, or on a range such as 2-5", parseLines)
    .option("--inline <path:lines: text>", "begin a thread on these lines; repeatable", addInlineComment)
    .addOption(attachOption())
    .action(async (verdict, text, { line, inline = [], attach, on, as }) => {
      const pull_number = (await findThread(stage, on)).requirePull().number;
      const body = attachFiles(stage, terminal, text, attach) || undefined;
      const words = line ? { comments: [{ ...line, body }, ...inline] } : { body, comments: inline };
      await github.client(as).pulls.createReview({ ...params, pull_number, event: VERDICTS[verdict], ...words });
      terminal.print(`Reviewed #${pull_number}.`);
    });

  program
    .command("resolve")
    .description("resolve a review thread")
    .argument("<thread>", "its id, which `show` prints", commentId)
    .addOption(user())
    .action(async (id, { as }) => {
      const mutation = "mutation ($id: ID!) { resolveReviewThread(input: { threadId: $id }) { clientMutationId } }";
      await github.client(as).graphql(mutation, { id: nodeId("PRRT", id) });
      terminal.print(`Resolved thread ${id}.`);
    });

  onThread("push")
    .description("run a command in a fresh clone, with no sandbox, and push what it changed")
    .argument("<command...>", "a script for bash in one argument, or a program and its arguments")
    .option("--branch <name>", "the branch, if not the pull request's")
    .option("-m, --message <text>", "the commit's message", "Make a change")
    .option("--pull <title>", "open a pull request for the branch")
    .passThroughOptions()
    .action(async (words, { branch: named, message, pull: title, on, as }) => {
      const branch = named ?? (await findThread(stage, on)).requirePull().head.ref;
      const commit = await pushChange(stage, terminal, { login: as, branch, message, argv: toArgv(words) });
      terminal.print(`Pushed ${commit.slice(0, 7)} to ${branch}.`);
      if (title === undefined) return;
      const { data } = await github
        .client(as)
        .pulls.create({ ...params, title, head: branch, base: repo.defaultBranch });
      terminal.print(`Opened pull request #${data.number}: ${data.html_url}`);
    });

  program
    .command("show")
    .description("print the issue and its pull request, with comments, reviews and checks")
    .addOption(place())
    .option("--raw", "keep the comments' links and hidden markers")
    .option("--diff [paths...]", "print the pull request's changes instead")
    .action(async ({ on, raw, diff }) => {
      const thread = await findThread(stage, on);
      if (!diff) return terminal.print(await describeThread(stage, thread, raw ? String : undefined));
      const { base, head } = thread.requirePull();
      const paths = Array.isArray(diff) ? diff : [];
      terminal.print(new Story(stage, thread.number).git("diff", `${base.sha}...${head.sha}`, "--", ...paths));
    });

  program
    .command("log")
    .description("list the jobs and what was skipped, or print one job's log so far")
    .argument("[job]", "its id", wholeNumber(Number.MAX_SAFE_INTEGER))
    .action((id) => {
      const skipped = new Set(github.skips.map((skip) => `Skipped: ${describeSkip(skip)}`));
      if (!id) return terminal.print([...github.jobs.map(describeJob), ...skipped].join("\n") || "No job has run yet.");
      const job = github.jobs.find((one) => one.id === id);
      if (!job) throw new PlayError(`No job ${id} got a runner. \`play log\` lists those that did.`);
      terminal.print([describeJob(job), job.log, job.summary && `Summary:\n${job.summary}`].join("\n").trimEnd());
    });

  program
    .command("api")
    .description("make any other request of GitHub's REST API")
    .addArgument(new Argument("<method>").choices(["GET", "POST", "PUT", "PATCH", "DELETE"]))
    .argument("<path>", "below the repository, as in pulls/2/merge, unless it starts with /")
    .argument("[json]", "the body", parseBody)
    .addOption(user())
    .action(async (method, path, body, { as }) => {
      const url = path.startsWith("/") ? `${github.url}${path}` : `${repo.apiUrl}/${path}`;
      const headers = { authorization: `token ${github.tokenOf(as)}` };
      const response = await fetch(url, { method, headers, body: JSON.stringify(body) });
      const text = await response.text();
      if (!response.ok) throw new Error(`${response.status}: ${text}`);
      terminal.print(text);
    });
}
