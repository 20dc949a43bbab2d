import { isAncestor, type MemoryGit } from "../local-github/index.js";
import type { Comment } from "../local-github/model/types.js";
import { textAt } from "./memory-repository.js";
import { isBots, type People } from "./people.js";
import type { World } from "./world.js";

const COVERED = { first: ["spec.txt"], last: ["spec.txt", "build.txt", "notes.txt"] };

/** The promises, checked from outside: against GitHub's state, the stored lines and the people's own record. */
export class Invariants {
  private readonly checked = new Set<number>();

  constructor(
    private readonly world: World,
    private readonly people: People,
  ) {
    world.onStep = (step, runId) => this.stepBegins(step, runId);
    world.hub.on("change", () => this.noFalseGreen());
  }

  /** The events of the issue's own journal, or of its runs' journals, as they are stored. */
  private stored(journal: RegExp) {
    const { repo } = this.world;
    const tip = repo.git.tip("refs/towpath/runs/1") ?? "";
    const names = [...(repo.git as MemoryGit).files(tip).keys()].filter((name) => journal.test(name));
    const lines = names.flatMap((name) => textAt(repo, tip, name)?.split("\n").slice(0, -1) ?? []);
    return lines.map((line) => JSON.parse(line));
  }

  private get thread() {
    return this.stored(/^thread\/\d+\.jsonl$/);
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
    const sentBack = events.slice(done).some(({ type }) => type === "rewound" || type === "reopened");
    world.expect(done < 0 || sentBack, `the checkpointed step ${step} runs again`);
  }

  private isApproved(commit: string) {
    const { repo } = this.world;
    const same = (seen: string, paths: string[]) =>
      paths.every((path) => textAt(repo, seen, path) === textAt(repo, commit, path));
    return Object.entries(COVERED).every(([gate, paths]) =>
      this.people.approvals.some((approval) => approval.gate === gate && same(approval.commit, paths)),
    );
  }

  /** Every commit that gets a roll-up here is a run's, even where a second pull request points at it. */
  private noFalseGreen() {
    const { repo } = this.world;
    for (const [commit, statuses] of repo.statuses) {
      for (const { id, context, state, description } of statuses) {
        if (this.checked.has(id)) break;
        this.checked.add(id);
        const gated = repo.pulls.some(
          ({ state, pull }) => state === "open" && pull.head.startsWith("towpath/") && pull.headSha === commit,
        );
        if (context === "towpath" && state === "success" && gated)
          this.world.expect(
            this.isApproved(commit),
            `the roll-up is green on ${commit} without approvals: ${description}`,
          );
      }
    }
  }

  /** Once the faults have stopped and the sweep has run. */
  atRest() {
    this.commandsAppliedOnce();
    this.nothingDoubled();
    this.nothingLost();
    this.notStuck();
  }

  private commandsAppliedOnce() {
    const { world, people } = this;
    const handled = this.thread.filter(({ type }) => type === "handled").map(({ key }) => key);
    world.expect(new Set(handled).size === handled.length, "an input was handled twice");
    for (const { id, body, reactions } of people.commands)
      world.expect(reactions.length === 1, `the command ${body} (${id}) has ${reactions.length} reactions`);
    const events = this.stored(/^runs\/\w+\/journal\/\d+\.jsonl$/);
    const decided = events.filter(({ type }) => type === "decided").length;
    world.expect(decided <= people.approvals.length, "there are more decisions than approvals");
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
    const heads = repo.pulls.map(({ pull }) => pull.head);
    this.world.expect(new Set(heads).size === heads.length, "a pull request was opened twice");
  }

  private nothingLost() {
    const { repo } = this.world;
    for (const { branch, commit } of this.people.pushes) {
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
      thread.findLast(({ type }) => type === "leased" || type === "released")?.type !== "leased",
      "the lease is held",
    );
    world.expect(
      people.ended || /waiting for (a decision|answers)|paused|finished/.test(people.status),
      `the run is stuck: ${people.status}`,
    );
    world.expect(!/: (working|waiting for a runner|stopped)/.test(people.status), `the run is stuck: ${people.status}`);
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
    world.expect(
      rollUp !== "success" || this.isApproved(pull.pull.headSha),
      "the roll-up stays green without approvals",
    );
    world.expect(
      rollUp !== "success" || !/waiting for|paused/.test(people.status),
      "the roll-up is green while the run waits",
    );
  }

  private rollUp() {
    const statuses = this.world.repo.statuses.get(this.people.pull?.pull.headSha ?? "");
    return statuses?.find(({ context }) => context === "towpath")?.state;
  }

  /** Once people have done all that the run asked of them. */
  finished() {
    const { world, people } = this;
    world.expect(!/waiting for|paused/.test(people.status), `the run cannot be finished: ${people.status}`);
    world.expect(
      world.hub.violations.length === 0,
      `GitHub's rules were broken: ${JSON.stringify(world.hub.violations)}`,
    );
    if (people.ended) return;
    world.expect(this.rollUp() === "success", "the finished run is not green");
    const beganAnew = ({ body, reactions }: Comment) => body === "/run" && reactions[0]?.content === "rocket";
    for (const { token, comment, review } of people.revisions) {
      // Once a new run has been asked for, the last one's pull request has none, and a review there is an ordinary one.
      if (review && review.on !== people.pull?.number && review.after.some(beganAnew)) continue;
      const accepted = comment?.reactions[0]?.content !== "confused";
      world.expect(
        !accepted || world.prompts.some((prompt) => prompt.includes(token)),
        `the request ${token} never reached the agent`,
      );
    }
  }
}
