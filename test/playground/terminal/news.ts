import { describeSkip } from "../../local-github/index.js";
import type { ManualCalls } from "../manual/calls.js";
import type { Stage } from "../stage.js";
import { isStatusComment } from "../story.js";
import { findThread } from "./thread.js";
import { describeChecks, describeHeading, describeJob, toPlainText } from "./thread-text.js";

/** What has happened since the player last waited. */
export class News {
  readonly #told = new Set<string>();

  constructor(
    private readonly stage: Stage,
    private readonly calls?: ManualCalls,
  ) {}

  /** Lines to print. Each item is given once. */
  async take() {
    const { github, repo } = this.stage;
    const client = github.client("admin");
    const comments = await client.paginate(client.issues.listCommentsForRepo, { ...repo.params, per_page: 100 });
    const items = [
      ...(this.calls?.all ?? [])
        .filter(({ state }) => state === "ended")
        .map((call) => [`call ${call.number}`, call.whyOver()]),
      ...github.jobs
        .filter(({ conclusion }) => conclusion === "failure")
        .map((job) => [`job ${job.id}`, `${describeJob(job)}. See \`play log ${job.id}\`.`]),
      // Every push repeats the same ones.
      ...[...new Set(github.skips.map(describeSkip))].map((line) => [line, `Skipped: ${line}`]),
      ...comments
        .filter(({ user, body = "" }) => user?.type === "Bot" && !isStatusComment(body))
        .map(({ id, user, issue_url, body = "" }) => [
          `comment ${id}`,
          `\n--- ${user?.login} commented on #${issue_url.split("/").at(-1)}\n${toPlainText(body)}\n`,
        ]),
    ].filter(([key]) => !this.#told.has(key));
    for (const [key] of items) this.#told.add(key);
    return items.map(([, text]) => `${text}\n`).join("");
  }

  running() {
    const jobs = this.stage.github.jobs.filter(({ status }) => status !== "completed").map(describeJob);
    const calls = (this.calls?.open ?? []).map(({ number }) => `Call ${number} waits for its answer`);
    return `work is still going on:\n${[...jobs, ...calls].map((line) => `  ${line}`).join("\n")}`;
  }

  /** The state of the newest thread. */
  async atRest() {
    if (this.stage.repo.issues.length === 0) return "=== Nothing is running ===\nOpen an issue with `play issue`.";
    const { numbers, pull } = await findThread(this.stage);
    const headings = await Promise.all(numbers.map((number) => describeHeading(this.stage, number)));
    const checks = pull ? [await describeChecks(this.stage, pull)] : [];
    return ["=== Nothing is running ===", ...headings, ...checks].join("\n");
  }
}
