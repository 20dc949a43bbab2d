import { addReview } from "../local-github/model/reviews.js";
import type { Comment, Issue, Pull, Review, ReviewComment } from "../local-github/model/types.js";
import { describeFiles, listChangedFiles } from "./contents.js";
import { textAt } from "./memory-repository.js";
import type { World } from "./world.js";

/** A gate's comment, as its reader understands it. */
export interface Announcement {
  gate: string;
  commit: string;
  files: string[];
  comment: Comment;
}

/** What an approval may count for: `content` is the covered files as its author was shown them. */
export interface Approval {
  by: string;
  gate: string;
  content: string;
  shownAt: number;
  at: number;
}

/** The promised protection for a decision that crosses a newer comment. GitHub's times are whole seconds. */
const NEW_GATE_MS = 59_000;
const NEW_VERSION_MS = 9000;
const GATES_FOLLOW_MS = 590_000;

/** The people who decide gates. Each knows which announcement they read. */
export class Deciders {
  readonly announcements: Announcement[] = [];
  readonly approvals: Approval[] = [];
  readonly reviews: { review: Review; pull: Pull; during: string }[] = [];
  readonly keptSpecs = new Set<string | undefined>();
  /** How many approvals were sent. One may be on record for two announcements. */
  sent = 0;
  private waiting: (() => void)[] = [];

  constructor(
    private readonly world: World,
    private readonly say: (body: string, by: string, place?: Issue) => Comment,
  ) {}

  get latest() {
    return this.announcements.at(-1);
  }

  read(comment: Comment) {
    const [, gate, commit = ""] = /Gate (\w+)\..*?At commit .*?\/commit\/(\w+)/s.exec(comment.body) ?? [];
    if (!gate || !comment.body.startsWith("<!-- towpath:ask-")) return;
    const links = comment.body.matchAll(new RegExp(`/blob/${commit}/([\\w.-]+)`, "g"));
    const files = [...new Set([...links].map(([, path = ""]) => path))];
    this.announcements.push({ gate, commit, files, comment });
    // GitHub gives no order between a review and a comment of the same second, so the review counts as the later.
    for (const { review, pull } of this.reviews) {
      if (review.submittedAt === comment.createdAt && review.body === "")
        this.noteCommit(review.user.login, gate, pull, review.commitId);
    }
    for (const act of this.waiting.splice(0)) act();
  }

  /** Something that was begun now, and is sent shortly after the next announcement. */
  sendLate(send: () => void) {
    const { time, dice } = this.world;
    this.waiting.push(() => time.after(dice.between(0, dice.pick([8000, 55_000, 90_000])), send));
    return true;
  }

  approve(by: string, read = this.latest) {
    const { latest } = this;
    const crosses = read && latest && read !== latest;
    const isProtected = crosses && this.isProtected(by, read, latest);
    if (crosses)
      this.world.count(isProtected ? "approval crosses, within the rule" : "approval crosses, past the rule");
    this.noteAnnouncement(by, read);
    if (crosses && !isProtected) this.noteAnnouncement(by, latest);
    return this.send("/approve", by, read);
  }

  /** Approves an edited spec, and says that the build still holds. */
  keep(by: string) {
    const { latest, world } = this;
    world.count("approve and keep the build");
    this.noteAnnouncement(by, latest);
    this.keptSpecs.add(textAt(world.repo, latest?.commit ?? "", "spec.txt"));
    return this.send("/approve --keep", by);
  }

  /** An approval that names its gate never counts for another. */
  approveGate(by: string, read: Announcement) {
    this.noteAnnouncement(by, read);
    this.noteAnnouncement(
      by,
      this.announcements.findLast(({ gate }) => gate === read.gate),
    );
    return this.send(`/approve ${read.gate}`, by, read);
  }

  /** Nor does a mail reply that quotes its gate. */
  approveByMail(by: string, read: Announcement) {
    this.noteAnnouncement(by, read);
    this.noteAnnouncement(
      by,
      this.announcements.findLast(({ gate }) => gate === read.gate),
    );
    const quote = read.comment.body.replace(/^<!--.*\n/, "").replace(/^/gm, "> ");
    return this.send(`/approve\n\nOn Mon, Jan 4, 2027 at 9:00 AM github-actions[bot] wrote:\n\n${quote}`, by, read);
  }

  approveHead(by: string, pull: Pull) {
    const { headSha } = pull.pull;
    this.noteCommit(by, this.latest?.gate, pull, headSha);
    return this.send(`/approve ${headSha.slice(0, 7)}`, by);
  }

  /** Returns the function that submits it. Each review has an author of its own, so that its answer can be told apart. */
  beginReview(pull: Pull, request?: string) {
    const { repo, hub } = this.world;
    const by = `reviewer-${hub.nextId()}`;
    const commit = pull.pull.headSha;
    const gate = this.latest?.gate;
    const files = this.listFiles(pull, commit);
    hub.addUser(by, "write");
    return (during: string) => {
      if (!request) {
        this.sent += 1;
        this.note(by, gate, commit, files);
        // Its author has read the whole diff, so it holds for the gate that waits while this is the head.
        if (this.latest && pull.pull.headSha === commit) this.note(by, this.latest.gate, commit, files);
        // GitHub does not tell when a review was begun, so as with a comment only a short time is protected.
        if (this.latest?.commit === commit && !this.hasDiffJustChanged()) this.noteAnnouncement(by, this.latest);
      }
      const event = request ? "REQUEST_CHANGES" : "APPROVE";
      this.world.note(`${by} reviews ${commit.slice(0, 7)}: ${event} ${request ?? ""}`);
      const review = addReview(repo, hub.actor(by), pull, { event, body: request, commit_id: commit });
      if (request) review.comments = this.commentOn(review, this.isOfSpec(commit) ? "spec.txt" : "build.txt");
      this.reviews.push({ review, pull, during });
      return by;
    };
  }

  /** Whether a commit was shown at the spec's gate, and at no other. */
  isOfSpec(commit: string) {
    const gates = this.announcements.filter((shown) => shown.commit === commit).map(({ gate }) => gate);
    return gates.length > 0 && gates.every((gate) => gate === "first");
  }

  /** One or two inline comments. They are made here, since git in memory has no patches to place them in. */
  private commentOn(review: Review, path: string): ReviewComment[] {
    const { hub } = this.world;
    const place = {
      path,
      line: 1,
      startLine: null,
      side: "RIGHT",
      position: 1,
      diffHunk: "@@ -0,0 +1 @@\n+x",
    } as const;
    const bodies = ["Change this.", "And this."].slice(review.id % 2);
    return bodies.map((body) => ({ ...place, id: hub.nextId(), review, body, createdAt: hub.timestamp() }));
  }

  /** Someone who read an earlier run's pull request answers there, since they do not know of the new one. */
  private send(body: string, by: string, read?: Announcement) {
    this.sent += 1;
    const place = read?.comment.issue;
    return this.say(body, by, place === this.latest?.comment.issue || place?.removed ? undefined : place);
  }

  private isProtected(by: string, read: Announcement, latest: Announcement) {
    const postedAt = Date.parse(latest.comment.createdAt);
    const age = this.world.time.now - postedAt;
    if (this.announcements.at(-2) !== read) return false;
    if (read.gate === latest.gate) return age < NEW_VERSION_MS && latest.comment.body.includes("The branch has moved");
    const earlier = this.approvals.filter(({ gate }) => gate === read.gate);
    const since = earlier.filter(({ at }) => at >= Date.parse(read.comment.createdAt));
    const follows = since.length > 0 && since.every(({ at }) => postedAt - at < GATES_FOLLOW_MS);
    return age < NEW_GATE_MS && follows && !earlier.some((approval) => approval.by === by);
  }

  private hasDiffJustChanged() {
    const [earlier, latest] = this.announcements.slice(-2);
    if (!earlier || !latest || earlier.gate !== latest.gate || earlier.commit !== latest.commit) return false;
    const age = this.world.time.now - Date.parse(latest.comment.createdAt);
    return age < NEW_GATE_MS && earlier.files.join() !== latest.files.join();
  }

  private listFiles({ pull }: Pull, commit: string) {
    const { repo } = this.world;
    return listChangedFiles(repo, repo.branchTip(pull.base) ?? pull.baseSha, commit);
  }

  private noteAnnouncement(by: string, read: Announcement | undefined) {
    if (read) this.note(by, read.gate, read.commit, read.files, Date.parse(read.comment.createdAt));
  }

  /** Someone who names a commit has read its announcement, or the pull request's own list of files. */
  private noteCommit(by: string, gate: string | undefined, pull: Pull, commit: string) {
    this.note(by, gate, commit, this.listFiles(pull, commit));
    if (this.latest?.commit === commit) this.noteAnnouncement(by, this.latest);
  }

  private note(by: string, gate = "", commit: string, files: string[], shownAt = this.world.time.now) {
    const content = describeFiles(this.world.repo, commit, gate === "first" ? ["spec.txt"] : files);
    this.approvals.push({ by, gate, content, shownAt, at: this.world.time.now });
  }
}
