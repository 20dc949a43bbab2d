import { isAncestor, type MemoryGit } from "../local-github/index.js";
import type { Comment } from "../local-github/model/types.js";
import type { Approval } from "./deciders.js";
import { GreenChecks } from "./green-checks.js";
import { textAt } from "./memory-repository.js";
import { isBots, type People } from "./people.js";
import { PurgedSecrets } from "./purged-secrets.js";
import { JOURNAL, type World } from "./world.js";

/** How often Towpath may try a step that always throws, before it waits for a person. */
const MAX_TRIES = 3;

/** The promises, checked from outside: against GitHub's state, the stored lines and the people's own record. */
export class Invariants {
  private readonly greenChecks: GreenChecks;

  constructor(
    private readonly world: World,
    private readonly people: People,
  ) {
    world.onStep = (step, runId) => this.stepBegins(step, runId);
    this.greenChecks = new GreenChecks(world, people);
    new PurgedSecrets(world, people);
  }

  /** The events of the issue's own journal, or of its runs' journals, as they are stored. */
  private stored(journal: RegExp) {
    const { repo } = this.world;
    const tip = repo.git.tip(JOURNAL) ?? "";
    const names = [...(repo.git as MemoryGit).files(tip).keys()].filter((name) => journal.test(name));
    const lines = names.flatMap((name) => textAt(repo, tip, name)?.split("\n").slice(0, -1) ?? []);
    return lines.map((line) => JSON.parse(line));
  }

  private get thread() {
    return this.stored(/^thread\/\d+\.jsonl$/);
  }

  /** The issue was deleted before its newest run had a pull request, so no event or list leads to that run. */
  private get isDeserted() {
    const { issue, repo } = this.world;
    if (!issue.removed) return false;
    const branch = this.thread.findLast(({ type }) => type === "began")?.placement.branch;
    return !repo.pulls.some(({ pull }) => pull.head === branch);
  }

  private stepBegins(step: string, runId: number) {
    const { world, thread } = this;
    const holder = thread.findLast(({ type }) => type === "leased" || type === "released")?.job?.runId;
    world.expect(holder === runId, `the step ${step} runs without the lease`);
    const current = thread.findLast(({ type }) => type === "began")?.placement.runId;
    const events = this.stored(new RegExp(`^runs/${current}/journal/\\d+\\.jsonl$`));
    const done = events.findLastIndex(
      ({ type, path, result }) => type === "finished" && path === step && result.status === "completed",
    );
    const sentBack = events.slice(done).some(({ type }) => ["rewound", "reopened", "outdated"].includes(type));
    world.expect(done < 0 || sentBack, `the checkpointed step ${step} runs again`);
  }

  /** Once the faults have stopped and the sweep has run. */
  atRest() {
    this.people.ended ||= this.isDeserted;
    this.commandsAppliedOnce();
    this.nothingDoubled();
    this.nothingLost();
    this.nothingPaidTwice();
    this.reviewsAnswered();
    this.questionsAnswered();
    this.notStuck();
  }

  /** Returns a check that nothing has been asked, run or judged anew since now. */
  noteStanding() {
    const { world, people } = this;
    const describe = () => `${this.rollUp()}, ${people.deciders.announcements.length} asked, ${world.steps.length} run`;
    const before = describe();
    return () => world.expect(describe() === before, `a new name changed the run from ${before} to ${describe()}`);
  }

  private nothingPaidTwice() {
    const { world, people } = this;
    const steps = world.steps.filter(({ job }) => !job.wasCutShort);
    for (const name of ["spec", "build", "check"]) {
      const paid = steps.filter((step) => step.name === name && !step.outcome).length;
      world.expect(paid <= 1 + people.reasons, `the step ${name} was paid for ${paid} times`);
    }
    const retries = people.commands.filter(({ body }) => body === "/retry" || body === "/continue").length;
    const threw = steps.filter(({ outcome }) => outcome === "threw").length;
    world.expect(threw <= MAX_TRIES * (1 + retries + people.reasons), `a step that throws was paid for ${threw} times`);
  }

  private questionsAnswered() {
    const { world, people } = this;
    for (const { id } of people.questions.filter(({ issue, reactions }) => !issue.removed && reactions.length > 0)) {
      const marker = new RegExp(`^<!-- towpath:(answer|reply)-commented-${id} `);
      const isAnswered = people.seen.some(({ body }) => marker.test(body));
      world.expect(isAnswered, `the question ${id} has no answer`);
      world.count("question answered");
    }
    const paid = world.answeringJobs.filter((job) => !job.wasCutShort).length;
    world.expect(paid <= people.questions.length, `${people.questions.length} questions were paid for ${paid} times`);
  }

  /** A review of a run under way is counted, given to the agent, or answered. */
  private reviewsAnswered() {
    const { world, people } = this;
    if (people.ended) return;
    const statuses = [...world.repo.statuses.values()].flat().map(({ description }) => description);
    const said = [...people.seen.map(({ body }) => body), ...statuses].join("\n");
    for (const { review, pull, during } of people.deciders.reviews) {
      // An earlier run's pull request has no gate, so a review there is an ordinary one.
      if (pull !== people.pull || people.isPullOfEarlierRun) continue;
      if (review.body !== "" || !/waiting for a decision|: paused/.test(during)) continue;
      // Another approval may have finished the run first. Then this one is an ordinary review, which GitHub counts.
      const checks = world.repo.statuses.get(review.commitId) ?? [];
      if (checks.some(({ context, state }) => context === "towpath" && state === "success")) continue;
      // A request for changes can take that finished run back before its green check is posted.
      const deciding = this.thread
        .filter(({ type, vote }) => type === "voted" && vote.path === "last" && vote.commit === review.commitId)
        .map(({ vote }) => vote.by);
      const isEarlier = ({ by, gate, at }: Approval) =>
        gate === "last" && at < Date.parse(review.submittedAt) && deciding.includes(by);
      if (people.deciders.approvals.some(isEarlier)) continue;
      // A pause or a revision can come between a decision and its check. Then only the journal shows that it counted.
      if (this.thread.some(({ type, vote }) => type === "voted" && vote.review === review.id)) continue;
      const { login } = review.user;
      world.expect(new RegExp(`${login}\\b`).test(said), `the approving review of ${login} was passed over in silence`);
    }
  }

  private commandsAppliedOnce() {
    const { world, people } = this;
    const handled = this.thread.filter(({ type }) => type === "handled").map(({ key }) => key);
    world.expect(new Set(handled).size === handled.length, "an input was handled twice");
    const stands = ({ id }: Comment) => world.repo.comments.has(id);
    for (const { id, user, reactions } of people.unknownCommands.filter(stands)) {
      const isTold = people.seen.some((reply) => reply.id > id && reply.body.includes(user.login));
      world.expect(isTold, `nobody is told that the command of ${user.login} cannot be applied`);
      const isApplied = reactions.some(({ content }) => content !== "confused");
      world.expect(!isApplied, `the command of ${user.login} was applied without their permission`);
    }
    for (const { id, body, reactions } of people.commands.filter(stands))
      world.expect(reactions.length === 1, `the command ${body} (${id}) has ${reactions.length} reactions`);
    const events = this.stored(/^runs\/\w+\/journal\/\d+\.jsonl$/);
    const decided = events.filter(({ type }) => type === "decided").length;
    world.expect(decided <= people.deciders.sent, "there are more decisions than approvals");
    for (const { token } of people.revisions) {
      const applied = events.filter(({ feedback }) => feedback?.text.includes(token)).length;
      world.expect(applied <= 1, `the request ${token} was applied ${applied} times`);
    }
  }

  private nothingDoubled() {
    const { repo } = this.world;
    const markers = [...repo.comments.values()].filter(isBots).map(({ body }) => body.split("\n")[0]);
    const twice = markers.find((marker, index) => markers.indexOf(marker) !== index);
    this.world.expect(!twice, `a comment was posted twice: ${twice}`);
    const reviews = repo.pulls.flatMap(({ pull }) => pull.reviews).filter(({ state }) => state !== "PENDING");
    // A new run on the same pull request gets the threads that are still open, and answers them itself.
    const runOf = (body: string) => /<!-- towpath:answers-(\w+)/.exec(body)?.[1];
    const threads = reviews.flatMap(({ body: lead, comments }) =>
      comments.flatMap(({ inReplyTo }) =>
        inReplyTo ? `${runOf([lead, ...comments.map((one) => one.body)].join())} ${inReplyTo.id}` : [],
      ),
    );
    this.world.expect(new Set(threads).size === threads.length, "a review thread was answered twice");
    for (const _ of threads) this.world.count("thread answered");
    const heads = repo.pulls.map(({ pull }) => pull.head);
    this.world.expect(new Set(heads).size === heads.length, "a pull request was opened twice");
  }

  private nothingLost() {
    const { repo } = this.world;
    for (const { branch, commit } of this.people.authors.pushes) {
      const tip = repo.branchTip(branch);
      this.world.expect(
        !tip || isAncestor(repo.git, commit, tip),
        `a person's commit ${commit} is gone from ${branch}`,
      );
    }
  }

  private notStuck() {
    const { world, people, thread } = this;
    world.expect(
      this.isDeserted || thread.findLast(({ type }) => type === "leased" || type === "released")?.type !== "leased",
      "the lease is held",
    );
    world.expect(
      people.ended ||
        people.wasStartSetAside ||
        /waiting for (a decision|answers)|paused|stopped|finished/.test(people.status),
      `the run is stuck: ${people.status}`,
    );
    world.expect(!/: (working|waiting for a runner)/.test(people.status), `the run is stuck: ${people.status}`);
    const hasThrown = world.steps.some(({ outcome }) => outcome === "threw");
    world.expect(hasThrown || !people.status.includes(": stopped"), `the run has failed: ${people.status}`);
    if (/: (paused|stopped)/.test(people.status)) this.pauseExplained();
    const comments = [...world.repo.comments.values()].filter(isBots);
    const live = comments.filter(({ body }) => /^<!-- towpath:status-.*\n.*: (waiting|working|paused)/.test(body));
    world.expect(live.length <= 1, "an earlier run's status comment still asks for something");
    const asked = people.seen.findLast(({ body }) => body.startsWith("<!-- towpath:ask-"));
    const waits = /waiting for (a decision|answers)/.test(people.status);
    world.expect(!waits || (asked && comments.includes(asked)), "the run waits, and no comment says for what");
    const { pull } = people;
    if (pull?.state !== "open") return;
    const rollUp = this.rollUp();
    world.expect(rollUp, "the head commit has no roll-up");
    this.greenChecks.checkStanding(pull);
    world.expect(
      rollUp !== "success" || people.isPullOfEarlierRun || !/waiting for|paused/.test(people.status),
      "the roll-up is green while the run waits",
    );
  }

  /** An edit of the status comment notifies nobody, so it takes a new comment. */
  private pauseExplained() {
    const { world, people } = this;
    const since = (world.steps.findLast(({ isTooLate }) => !isTooLate)?.at ?? 0) - 1000;
    const isTold = people.seen.some(
      ({ body, createdAt }) =>
        Date.parse(createdAt) >= since && /`\/(continue|retry)`/.test(body) && !body.startsWith("<!-- towpath:status-"),
    );
    world.expect(isTold, "the run is paused, and nobody was told");
  }

  private rollUp() {
    const statuses = this.world.repo.statuses.get(this.people.pull?.pull.headSha ?? "");
    return statuses?.find(({ context }) => context === "towpath")?.state;
  }

  /** Once people have done all that the run asked of them. */
  finished() {
    const { world, people } = this;
    world.expect(!/waiting for|paused|stopped/.test(people.status), `the run cannot be finished: ${people.status}`);
    world.expect(
      world.hub.violations.length === 0,
      `GitHub's rules were broken: ${JSON.stringify(world.hub.violations)}`,
    );
    if (people.ended) return;
    world.expect(this.rollUp() === "success", "the finished run is not green");
    const beganAnew = ({ body, reactions }: Comment) => body === "/run" && reactions[0]?.content === "rocket";
    for (const { token, comment, review } of people.revisions) {
      // Once a new run has been asked for, the last one's pull request has none, and a review there is an ordinary one.
      // GitHub gives no order between a review and a comment of the same second.
      const before = people.commands.filter(({ createdAt }) => review && Date.parse(createdAt) <= review.at);
      if (review?.on !== people.pull?.number && before.some(beganAnew)) continue;
      // A command that was deleted with its issue, before any job read it, is beyond reach.
      if (comment?.issue.removed && comment.reactions.length === 0) continue;
      const isSetAside = ({ body }: Comment) => body.includes(`@${review?.by} `) && body.includes("command.set-aside");
      const accepted = comment?.reactions[0]?.content !== "confused" && !people.seen.some(isSetAside);
      const role = review?.isOfSpec ? "# Role: spec" : "";
      world.expect(
        !accepted || world.prompts.some((prompt) => prompt.includes(token) && prompt.includes(role)),
        `the request ${token} never reached the agent ${role}`,
      );
    }
  }
}
