import { moveRef, removeIssue } from "../local-github/index.js";
import { addComment, close, deleteComment, labelNamed, setLabels } from "../local-github/model/issues.js";
import { openPull } from "../local-github/model/pulls.js";
import type { Comment, Issue, Pull } from "../local-github/model/types.js";
import { Authors } from "./authors.js";
import { BUG } from "./contents.js";
import { Deciders } from "./deciders.js";
import { LASTING_FAULTS } from "./lasting-faults.js";
import { CHANGES_WORK, CROSSING_WHIMS, ENDS_RUN, NEEDS_ISSUE, type Whim } from "./whims.js";
import type { World } from "./world.js";

export const isBots = ({ user }: Comment) => user.type === "Bot";

const WRITERS = ["writer", "writer2", "admin"];
const FILES = ["spec.txt", "build.txt", "notes.txt"];

/** The team. They act on what GitHub shows, and keep their own record of what they did and saw. */
export class People {
  readonly authors: Authors;
  readonly deciders: Deciders;
  readonly commands: Comment[] = [];
  readonly questions: Comment[] = [];
  /** Commands from people whose permission GitHub can never tell. */
  readonly unknownCommands: Comment[] = [];
  /** Every comment of Towpath's, deleted ones too. */
  readonly seen: Comment[] = [];
  readonly revisions: {
    token: string;
    comment?: Comment;
    review?: { by: string; on: number; at: number; isOfSpec: boolean };
  }[] = [];
  /** Whether anyone has done something that ends a run. */
  ended = false;
  /** How often they have done something for which a finished step may run again. */
  reasons = 0;
  private made = 0;

  constructor(private readonly world: World) {
    this.authors = new Authors(world);
    this.deciders = new Deciders(world, (body, by, place) => this.say(body, by, { place }));
    world.hub.on("event", ({ name, action, payload }) => {
      const comment = name === "issue_comment" && action === "created" && world.repo.comments.get(payload.comment.id);
      if (!comment || !isBots(comment)) return;
      this.seen.push(comment);
      this.deciders.read(comment);
    });
  }

  /** The newest that Towpath opened. */
  get pull() {
    return this.world.repo.pulls.findLast(({ user }) => user.type === "Bot");
  }

  get status() {
    return this.statusComment?.body ?? "";
  }

  /** Faults kept the run from starting, and Towpath has said so. */
  get wasStartSetAside() {
    return this.status === "" && this.seen.some(({ body }) => body.includes("command.set-aside"));
  }

  /** A new run has begun, and has opened no pull request yet. */
  get isPullOfEarlierRun() {
    const runOf = (body: string) => /^<!-- towpath:status-(\w+)/.exec(body)?.[1];
    const runs = this.seen.filter(({ issue }) => issue === this.pull).flatMap(({ body }) => runOf(body) ?? []);
    return runs.length > 0 && !runs.includes(runOf(this.status) ?? "");
  }

  private get openPull() {
    return this.pull?.state === "open" ? this.pull : undefined;
  }

  private get statusComment() {
    const comments = [...this.world.repo.comments.values()];
    const live = ({ body }: Comment) => body.startsWith("<!-- towpath:status-") && !body.includes("### ➡️");
    return comments.findLast(live);
  }

  label(on = true) {
    const { repo, hub, issue } = this.world;
    setLabels(repo, hub.actor("writer"), issue, on ? [labelNamed(repo, "towpath")] : []);
    return true;
  }

  say(
    body: string,
    by = "writer",
    { record = this.commands, place: chosen }: { record?: Comment[]; place?: Issue } = {},
  ) {
    const { repo, hub, issue, dice } = this.world;
    const first = issue.removed ? (this.pull as Pull) : issue;
    const place = chosen ?? ((!body.startsWith("/run") && dice.chance(0.7) && this.statusComment?.issue) || first);
    const comment = addComment(repo, hub.actor(by), place, body);
    this.world.note(`${by} on #${place.number}: ${body.split("\n")[0]} (${comment.id})`);
    record.push(comment);
    return comment;
  }

  /** Does what the status comment asks for. False when it asks for nothing. */
  proceed() {
    const { status, openPull } = this;
    const { dice } = this.world;
    if (status.includes("waiting for a decision")) {
      // Now and then they try to approve a bug.
      if (openPull && dice.chance(0.8) && this.authors.fixBugs(openPull)) this.reasons += 1;
      else if (this.deciders.latest?.comment.body.includes("--keep") && dice.chance(0.3)) this.deciders.keep("writer");
      else if (this.deciders.latest?.gate === "first" && dice.chance(0.3)) this.act(dice.weighted(CROSSING_WHIMS));
      else this.deciders.approve(dice.pick(WRITERS));
    } else if (status.includes("waiting for answers")) this.say("/answer This one.");
    else if (/: (paused|stopped)/.test(status)) {
      if (dice.chance(0.25)) this.act(dice.pick(["approving review", "approving review", "request changes"]));
      // Now and then they try again with nothing fixed.
      if (dice.chance(0.6)) this.world.lasting = undefined;
      this.say(status.includes(": paused") ? "/continue" : "/retry");
    } else if (this.wasStartSetAside && !this.ended) this.say("/run");
    else return false;
    return true;
  }

  /** A whim that nothing allows just now is not counted. */
  act(whim: Whim) {
    const token = `wish-${++this.made}-`;
    const pull = this.openPull;
    if (this.world.issue.removed && NEEDS_ISSUE.includes(whim)) return;
    this.world.note(`(${whim})`);
    if (!(this.actOnRun(whim, token) ?? (pull && this.actOnPull(whim, token, pull)))) return;
    this.world.count(whim);
    this.ended ||= ENDS_RUN.includes(whim);
    if (CHANGES_WORK.includes(whim)) this.reasons += 1;
  }

  /** Undefined for a whim that needs an open pull request. */
  private actOnRun(whim: Whim, token: string): unknown {
    const { world, deciders, authors } = this;
    const { repo, hub, dice } = world;
    const writer = hub.actor("writer2");
    switch (whim) {
      case "proceed":
        return this.proceed();
      case "approve":
        return deciders.approve(dice.pick(WRITERS));
      case "approve twice":
        return [deciders.approve("writer"), deciders.approve(dice.pick(WRITERS))];
      case "approvals cross":
        return this.crossApprovals();
      case "revise":
        return this.revisions.push({ token, comment: this.say(`/revise ${token}`) });
      case "ask":
        return this.questions.push(this.say(`/ask ${token}`));
      case "outsider":
        return this.say("/approve", "outsider");
      case "unknown permission": {
        hub.addUser(token, "write");
        hub.faults.onRequest({ path: `/collaborators/${token}/`, times: Infinity }, { status: dice.pick([403, 500]) });
        return this.say(dice.pick(["/approve", "/status"]), token, { record: this.unknownCommands });
      }
      case "lasting fault":
        world.lasting = dice.pick(LASTING_FAULTS);
        return this.proceed() || true;
      case "restart":
        return [
          this.say("/cancel"),
          this.say("/run", "writer", { place: dice.chance(0.5) ? this.openPull : undefined }),
        ];
      case "close issue":
        close(repo, writer, world.issue);
        return true;
      case "push to base":
      case "push a bug to base": {
        const text = whim === "push to base" ? token : `${BUG}${token}`;
        return world.push(this.openPull?.pull.base ?? repo.defaultBranch, { "elsewhere.txt": `${text}\n` });
      }
      case "rename default branch":
        return authors.renameDefaultBranch(`trunk-${this.made}`);
      case "delete comment": {
        const comment = dice.pick([...repo.comments.values()].filter(isBots).slice(-4));
        if (comment) deleteComment(repo, writer, comment);
        return comment !== undefined;
      }
      case "delete branch": {
        const [ref] = repo.git.refs("refs/heads/towpath/").at(-1) ?? [];
        if (ref) moveRef(repo, writer, ref, undefined);
        return ref !== undefined;
      }
      case "remove label":
        return this.label(world.issue.labels.length === 0);
      case "status":
      case "pause":
      case "retry":
      case "cancel":
      case "run":
        return this.say(`/${whim}`);
      default:
        return undefined;
    }
  }

  private actOnPull(whim: Whim, token: string, pull: Pull): unknown {
    const { world, deciders, authors } = this;
    const { repo, hub, dice, time } = world;
    const writer = hub.actor("writer2");
    switch (whim) {
      case "approve a commit":
        return deciders.approveHead("writer", pull);
      case "approving review":
        return this.beginReview(pull)();
      case "request changes":
        return this.beginReview(pull, token)();
      case "late approving review":
        return deciders.sendLate(this.beginReview(pull)) && deciders.approve("writer");
      case "late request for changes":
        return deciders.sendLate(this.beginReview(pull, token)) && deciders.approve("writer");
      case "review in a pause":
        this.proceed();
        this.say("/pause");
        return time.after(60_000, () =>
          this.act(dice.pick(["approving review", "approving review", "request changes"])),
        );
      case "push":
        return authors.push(pull, { [dice.pick(FILES)]: `${token}\n` });
      case "push and approve":
        return authors.push(pull, { "spec.txt": token }) && deciders.approve("writer");
      case "edit approved spec":
        return deciders.latest?.gate === "last" && authors.push(pull, { "spec.txt": `${token}\n` });
      case "push a bug":
        return authors.push(pull, { [dice.pick(FILES)]: `${BUG}${token}\n` });
      case "push a secret":
        time.after(dice.between(1000, 90_000), () => this.act("purge a secret"));
        return authors.pushSecret(pull, dice.pick(FILES), `secret-${this.made}-`);
      case "purge a secret":
        return authors.purgeSecret(pull);
      case "squash":
        return authors.squash(pull);
      case "drop a commit":
        return authors.dropLastCommit(pull);
      case "update branch":
        world.push(pull.pull.base, { "elsewhere.txt": `${dice.pick(["", BUG])}${token}\n` });
        return authors.mergeBase(pull);
      case "retarget":
        return authors.retarget(pull);
      case "retarget and approve":
        return authors.retarget(pull) && deciders.approve("writer");
      case "rewind base":
        return authors.rewindBase(pull);
      case "second pull":
        moveRef(repo, writer, `refs/heads/${token}`, pull.pull.headSha);
        return openPull(repo, writer, { head: token, base: repo.defaultBranch, title: "The same commit" });
      case "delete issue":
        removeIssue(repo, hub.actor("admin"), world.issue, "deleted");
        world.needsSweep = true;
        return true;
      case "close":
        close(repo, writer, pull);
        return true;
      default:
        throw new Error(`Nobody knows how to ${whim}.`);
    }
  }

  /** Two writers read one announcement. The second one's approval arrives after the next announcement. */
  private crossApprovals() {
    const { deciders, world } = this;
    const read = deciders.latest;
    if (!read) return false;
    deciders.approve("writer");
    const by = world.dice.pick(["writer2", "admin"]);
    const form = world.dice.pick(["approve", "approve", "approve", "approveGate", "approveByMail"] as const);
    return deciders.sendLate(() => {
      if (form !== "approve") world.count(`approval crosses, ${form === "approveGate" ? "by name" : "by mail"}`);
      deciders[form](by, read);
    });
  }

  private beginReview(pull: Pull, token?: string) {
    const submit = this.deciders.beginReview(pull, token);
    const commit = pull.pull.headSha;
    return () => {
      if (pull.state !== "open") return false;
      if (this.status.includes(": paused")) this.world.count("review arrives in a pause");
      const by = submit(this.status);
      const isOfSpec = this.deciders.isOfSpec(commit);
      if (token) this.revisions.push({ token, review: { by, on: pull.number, at: this.world.time.now, isOfSpec } });
      return true;
    };
  }
}
