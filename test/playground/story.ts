import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { CONFIG_PATH } from "../../src/config/config.js";
import { pressButton } from "../local-github/index.js";
import type { Repository } from "../local-github/model/repository.js";
import { checkResults } from "../local-github/model/rules.js";
import type { AppStage } from "./app-stage.js";
import type { Stage } from "./stage.js";

export const TITLE = "Search notes by title";
export const REQUEST = "With many notes it is hard to find one. Add a way to search them by title.";

export const isStatusComment = (body = "") => body.startsWith("<!-- towpath:status-");

/** Whether the relay's skipped job is all that the commit has for a roll-up. */
export const passesByRelay = (repo: Repository, commit: string) =>
  !repo.statuses.get(commit)?.some(({ context }) => context === "towpath") &&
  checkResults(repo, commit).some(({ name, appId }) => name === "towpath" && appId === repo.hub.actionsApp.id);

/** One issue and its pull request, as people use them: through the REST API and git alone. */
export class Story {
  constructor(
    readonly stage: Stage,
    readonly issue: number,
  ) {}

  static async open(
    stage: Stage,
    fields: { by?: string; title?: string; body?: string; labels?: string[]; type?: string } = {},
  ) {
    const { by = "writer", ...rest } = fields;
    const { data } = await stage.github
      .client(by)
      .issues.create({ ...stage.repo.params, title: TITLE, body: REQUEST, ...rest });
    return new Story(stage, data.number);
  }

  /** For a pull request that a person opened. */
  static async onPull(stage: Stage, branch: string, files: Record<string, string>) {
    await stage.repo.push("writer", { branch, files });
    const fields = { ...stage.repo.params, head: branch, base: "main", title: TITLE, body: REQUEST };
    const { data } = await stage.github.client("writer").pulls.create(fields);
    await stage.github.settled();
    return new Story(stage, data.number);
  }

  get params() {
    return this.stage.repo.params;
  }

  as(login: string) {
    return this.stage.github.client(login);
  }

  settled() {
    return this.stage.github.settled();
  }

  async label(name = "towpath", by = "writer", wait = true) {
    await this.as(by).issues.addLabels({ ...this.params, issue_number: this.issue, labels: [name] });
    if (wait) await this.settled();
    return this;
  }

  async labels() {
    const { data } = await this.as("admin").issues.listLabelsOnIssue({ ...this.params, issue_number: this.issue });
    return data.map(({ name }) => name);
  }

  async pulls() {
    const { data } = await this.as("admin").pulls.list({ ...this.params, state: "all", per_page: 100 });
    return data.filter(({ number, head }) => number === this.issue || head.ref.startsWith(`towpath/${this.issue}-`));
  }

  /** The newest. */
  async pull() {
    const [pull] = await this.pulls();
    if (!pull) throw new Error(`#${this.issue} has no pull request:\n${(await this.said()).join("\n\n")}`);
    return pull;
  }

  /** Comments on the pull request if there is one, without waiting for the job. */
  async post(body: string, by = "writer", on?: number) {
    const issue_number = on ?? (await this.pulls())[0]?.number ?? this.issue;
    return (await this.as(by).issues.createComment({ ...this.params, issue_number, body })).data;
  }

  /** Comments, waits, and returns the reactions to it and all that Towpath posted afterwards. */
  async say(body: string, by = "writer", on?: number) {
    const { id } = await this.post(body, by, on);
    await this.settled();
    const replies = await this.said(id);
    return { id, reactions: await this.reactions(id), replies, reply: replies.join("\n\n") };
  }

  async reactions(comment_id: number) {
    const { data } = await this.as("admin").reactions.listForIssueComment({ ...this.params, comment_id });
    return data.map(({ content }) => content);
  }

  async review(event: "APPROVE" | "REQUEST_CHANGES", by = "writer", more: object = {}) {
    const { data } = await this.as(by).pulls.createReview({
      ...this.params,
      pull_number: (await this.pull()).number,
      event,
      ...more,
    });
    await this.settled();
    return data;
  }

  /** Comments on a line of the diff or replies in a thread, waits, and returns the reactions and Towpath's replies there. */
  async sayInline(body: string, place: { path: string; line: number } | { thread: number }, by = "writer") {
    const { number: pull_number, head } = await this.pull();
    const fields = { ...this.params, pull_number, body };
    const { pulls } = this.as(by);
    const { data: comment } = await ("thread" in place
      ? pulls.createReplyForReviewComment({ ...fields, comment_id: place.thread })
      : pulls.createReviewComment({ ...fields, ...place, commit_id: head.sha }));
    await this.settled();
    const thread = comment.in_reply_to_id ?? comment.id;
    const admin = this.as("admin");
    const all = await admin.paginate(admin.pulls.listReviewComments, { ...this.params, pull_number });
    const replies = all.filter(({ id, in_reply_to_id }) => id > comment.id && in_reply_to_id === thread);
    const { data } = await admin.reactions.listForPullRequestReviewComment({ ...this.params, comment_id: comment.id });
    return { thread, reactions: data.map(({ content }) => content), replies: replies.map((reply) => reply.body) };
  }

  /** On the issue and its pull requests, oldest first. */
  async comments() {
    const client = this.as("admin");
    const numbers = new Set([this.issue, ...(await this.pulls()).map(({ number }) => number)]);
    const list = (issue_number: number) =>
      client.paginate(client.issues.listComments, { ...this.params, issue_number, per_page: 100 });
    return (await Promise.all([...numbers].map(list))).flat().sort((a, b) => a.id - b.id);
  }

  /** Towpath's comments, apart from the status comment. */
  async said(after = 0) {
    const ours = (await this.comments()).filter(({ id, user }) => id > after && user?.type === "Bot");
    return ours.map(({ body = "" }) => body).filter((body) => !isStatusComment(body));
  }

  async last() {
    return (await this.said()).at(-1) ?? "";
  }

  async status() {
    return (await this.comments()).findLast(({ body }) => isStatusComment(body))?.body ?? "";
  }

  /** The state of each of Towpath's checks on a commit, by default the pull request's head. */
  async checks(commit?: string): Promise<Record<string, string>> {
    const ref = commit ?? (await this.pull()).head.sha;
    const { data } = await this.as("admin").repos.getCombinedStatusForRef({ ...this.params, ref });
    const skipped = passesByRelay(this.stage.repo, ref) ? { towpath: "success" } : {};
    if (!("app" in this.stage))
      return { ...skipped, ...Object.fromEntries(data.statuses.map(({ context, state }) => [context, state])) };
    const stateOf = (conclusion: string | null) =>
      conclusion && conclusion !== "action_required" ? conclusion : "pending";
    return Object.fromEntries((await this.checkRuns(ref)).map(({ name, conclusion }) => [name, stateOf(conclusion)]));
  }

  get app() {
    return (this.stage as AppStage).app;
  }

  async checkRuns(commit?: string) {
    const ref = commit ?? (await this.pull()).head.sha;
    const query = { ...this.params, ref, app_id: this.app.registration.app.id };
    return (await this.as("admin").checks.listForRef(query)).data.check_runs;
  }

  /** Presses a check run's button, waits, and returns all that Towpath posted afterwards. */
  async press(check: string, label: string, by = "writer", commit?: string) {
    const before = (await this.comments()).at(-1)?.id;
    const { github, repo } = this.stage;
    pressButton(repo, github.actor(by), commit ?? (await this.pull()).head.sha, check, label);
    await this.settled();
    return (await this.said(before)).join("\n\n");
  }

  git(...args: string[]) {
    return execFileSync("git", ["--git-dir", this.stage.repo.gitDir, ...args], {
      encoding: "utf8",
      stdio: "pipe",
      maxBuffer: 2 ** 28,
    }).trim();
  }

  /** Those of threads, so without the repository's queue. */
  hiddenRefs() {
    const names = this.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/towpath").split("\n");
    return names.filter((name) => name !== "queue");
  }

  async setState(state: "open" | "closed", issue_number = this.issue) {
    await this.as("writer").issues.update({ ...this.params, issue_number, state });
    await this.settled();
  }

  async retarget(base: string, by = "writer") {
    await this.as(by).pulls.update({ ...this.params, pull_number: (await this.pull()).number, base });
    await this.settled();
  }

  async renameBranch(branch: string, new_name: string) {
    await this.as("admin").repos.renameBranch({ ...this.params, branch, new_name });
    await this.settled();
  }

  async sweep() {
    await this.stage.repo.fireSchedule("/towpath.yml");
    await this.settled();
  }

  /** A file on the work branch, or undefined. */
  async file(path: string) {
    const { head } = await this.pull();
    return this.git("ls-tree", head.sha, path) === "" ? undefined : this.git("show", `${head.sha}:${path}`);
  }

  async push(files: Record<string, string | null>, by = "writer", branch?: string) {
    const commit = await this.stage.repo.push(by, { branch: branch ?? (await this.pull()).head.ref, files });
    await this.settled();
    return commit;
  }

  /** Sets top-level keys in the default branch's configuration. */
  configure(keys: Record<string, unknown>) {
    return this.push({ [CONFIG_PATH]: this.stage.configWith(keys) }, "admin", "main");
  }

  roles() {
    return this.stage.agentCalls().map(({ role }) => role);
  }

  /** Jobs that got a runner, less those of the project's CI on pull requests. */
  jobs() {
    return this.stage.github.jobs.filter(({ event }) => !event.startsWith("pull_request") && event !== "merge_group");
  }

  async until(condition: () => unknown) {
    for (const deadline = Date.now() + 120_000; !(await condition()); await sleep(25)) {
      if (Date.now() > deadline) throw new Error(`Gave up waiting for ${condition}`);
    }
  }
}
