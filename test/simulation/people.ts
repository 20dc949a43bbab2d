import { moveRef } from "../local-github/index.js";
import { addComment, close, deleteComment, labelNamed, setLabels } from "../local-github/model/issues.js";
import { openPull } from "../local-github/model/pulls.js";
import { addReview } from "../local-github/model/reviews.js";
import type { Comment } from "../local-github/model/types.js";
import type { World } from "./world.js";

export const isBots = ({ user }: Comment) => user.type === "Bot";

const WHIMS = {
  proceed: 30,
  approve: 4,
  "approve a commit": 2,
  "approving review": 5,
  "request changes": 2,
  revise: 5,
  status: 1,
  pause: 2,
  retry: 1,
  cancel: 1,
  run: 1,
  restart: 2,
  "close issue": 1,
  "push and approve": 3,
  "approve twice": 2,
  outsider: 2,
  push: 7,
  "push to base": 3,
  "second pull": 1,
  "delete comment": 3,
  "delete branch": 1,
  "remove label": 1,
  close: 1,
};

/** The team. They act on what GitHub shows, and keep their own record of what they did and saw. */
export class People {
  readonly commands: Comment[] = [];
  /** Every comment of Towpath's, deleted ones too. */
  readonly seen: Comment[] = [];
  readonly approvals: { gate: string; commit: string }[] = [];
  readonly revisions: { token: string; comment?: Comment; review?: { on: number; after: Comment[] } }[] = [];
  readonly pushes: { branch: string; commit: string }[] = [];
  /** Whether anyone has done something that ends a run. */
  ended = false;
  private made = 0;

  constructor(private readonly world: World) {
    world.hub.on("event", ({ name, action, payload }) => {
      const comment = name === "issue_comment" && action === "created" && world.repo.comments.get(payload.comment.id);
      if (!comment || !isBots(comment)) return;
      this.seen.push(comment);
      // GitHub gives no order between a review and a comment of the same second, so the review counts as the later.
      for (const { submittedAt, commitId, body } of this.pull?.pull.reviews ?? [])
        if (submittedAt === comment.createdAt && body === "") this.saw(commitId);
    });
  }

  /** The newest that Towpath opened. */
  get pull() {
    return this.world.repo.pulls.findLast(({ user }) => user.type === "Bot");
  }

  get status() {
    return this.statusComment?.body ?? "";
  }

  private get statusComment() {
    const comments = [...this.world.repo.comments.values()];
    const live = ({ body }: Comment) => body.startsWith("<!-- towpath:status-") && !body.includes("carries on in");
    return comments.findLast(live);
  }

  label(on = true) {
    const { repo, hub, issue } = this.world;
    setLabels(repo, hub.actor("writer"), issue, on ? [labelNamed(repo, "towpath")] : []);
  }

  say(body: string, by = "writer") {
    const { repo, hub, issue, dice } = this.world;
    const place = (!body.startsWith("/run") && dice.chance(0.7) && this.statusComment?.issue) || issue;
    const comment = addComment(repo, hub.actor(by), place, body);
    this.world.note(`${by} on #${place.number}: ${body} (${comment.id})`);
    this.commands.push(comment);
    return comment;
  }

  /** Does what the status comment asks for. False when it asks for nothing. */
  proceed() {
    const { status } = this;
    if (status.includes("waiting for a decision")) this.approve();
    else if (status.includes("waiting for answers")) this.say("/answer This one.");
    else if (status.includes(": paused")) this.say("/continue");
    else return false;
    return true;
  }

  act(whim = this.world.dice.weighted(WHIMS)) {
    const { world, pull } = this;
    const { repo, hub, dice } = world;
    const writer = hub.actor("writer2");
    const open = pull?.state === "open" ? pull : undefined;
    const token = `wish-${++this.made}-`;
    world.count(whim);
    this.ended ||= ["cancel", "restart", "delete branch", "remove label", "close", "close issue"].includes(whim);
    switch (whim) {
      case "proceed":
        return this.proceed();
      case "approve":
        return this.approve();
      case "approve a commit":
        return open && this.say(`/approve ${this.saw(open.pull.headSha).slice(0, 7)}`);
      case "approving review":
        return open && addReview(repo, writer, open, { event: "APPROVE", commit_id: this.saw(open.pull.headSha) });
      case "request changes":
        return (
          open &&
          addReview(repo, writer, open, { event: "REQUEST_CHANGES", body: token }) &&
          this.revisions.push({ token, review: { on: open.number, after: [...this.commands] } })
        );
      case "revise":
        return this.revisions.push({ token, comment: this.say(`/revise ${token}`) });
      case "outsider":
        return this.say("/approve", "outsider");
      case "restart":
        return [this.say("/cancel"), this.say("/run")];
      case "close issue":
        return close(repo, writer, world.issue);
      case "approve twice":
        return [this.approve(), this.approve()];
      case "push and approve":
        if (open)
          this.pushes.push({ branch: open.pull.head, commit: world.push(open.pull.head, { "spec.txt": token }) });
        return this.approve();
      case "push": {
        const files = { [dice.pick(["spec.txt", "build.txt", "notes.txt"])]: `${token}\n` };
        return open && this.pushes.push({ branch: open.pull.head, commit: world.push(open.pull.head, files) });
      }
      case "push to base":
        return world.push("main", { "elsewhere.txt": token });
      case "second pull":
        if (!open) return;
        moveRef(repo, writer, `refs/heads/${token}`, open.pull.headSha);
        return openPull(repo, writer, { head: token, base: "main", title: "The same commit" });
      case "delete comment": {
        const comment = dice.pick([...repo.comments.values()].filter(isBots).slice(-4));
        return comment && deleteComment(repo, writer, comment);
      }
      case "delete branch": {
        const [ref] = repo.git.refs("refs/heads/towpath/").at(-1) ?? [];
        return ref && moveRef(repo, writer, ref, undefined);
      }
      case "remove label":
        return this.label(world.issue.labels.length === 0);
      case "close":
        return open && close(repo, writer, open);
      default:
        return this.say(`/${whim}`);
    }
  }

  private approve() {
    this.saw();
    return this.say("/approve");
  }

  /** Notes an approval of the gate that was announced last: of this commit, or else of the announced one. */
  private saw(commit?: string) {
    const { body = "" } = this.seen.findLast((comment) => comment.body.startsWith("<!-- towpath:ask-")) ?? {};
    const approved = commit ?? /At commit .*?\/commit\/(\w+)/.exec(body)?.[1] ?? "";
    this.approvals.push({ gate: /Gate (\w+)\./.exec(body)?.[1] ?? "", commit: approved });
    return approved;
  }
}
