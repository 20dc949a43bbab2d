import { isAncestor, moveRef, renameBranch, retargetPull } from "../local-github/index.js";
import type { Pull } from "../local-github/model/types.js";
import { BUG, findFilesWith } from "./contents.js";
import { commitOn, textAt } from "./memory-repository.js";
import { RELEASE, type World } from "./world.js";

/** What people do with git and with the pull request's base, and their record of it. Each says whether it could. */
export class Authors {
  /** The commits that must stay on their branch. */
  pushes: { branch: string; commit: string }[] = [];
  readonly purges: { secret: string; at: number }[] = [];
  /** Where each pull request's base stood until it was changed, renamed or rewritten. */
  readonly formerBases: { pull: Pull; tip: string; until: number }[] = [];
  private readonly secrets: string[] = [];

  constructor(private readonly world: World) {}

  push({ pull }: Pull, files: Record<string, string>) {
    this.pushes.push({ branch: pull.head, commit: this.world.push(pull.head, files) });
    return true;
  }

  pushSecret(pull: Pull, path: string, secret: string) {
    this.secrets.push(secret);
    return this.push(pull, { [path]: `${secret}\n` });
  }

  /** Removes the newest secret from the files and from history. */
  purgeSecret(pull: Pull) {
    const secret = this.secrets.pop();
    if (!secret) return false;
    this.purges.push({ secret, at: this.world.time.now });
    return this.squash(pull, this.leaveOut(pull, secret));
  }

  fixBugs(pull: Pull) {
    const files = this.leaveOut(pull, BUG);
    return Object.keys(files).length > 0 && this.push(pull, files);
  }

  /** One commit in place of all the branch's own. */
  squash(pull: Pull, files: Record<string, string> = {}) {
    const { repo } = this.world;
    const { headSha } = pull.pull;
    const fork = repo.git.mergeBase(headSha, this.baseTip(pull)) as string;
    return this.forcePush(pull, commitOn(repo, [fork], repo.git.writeTree(headSha, files), "Squashed"));
  }

  dropLastCommit(pull: Pull) {
    const { repo } = this.world;
    const [parent = ""] = repo.git.commit(pull.pull.headSha)?.parents ?? [];
    return !isAncestor(repo.git, parent, this.baseTip(pull)) && this.forcePush(pull, parent);
  }

  /** GitHub's "Update branch". */
  mergeBase(pull: Pull) {
    const { repo, hub } = this.world;
    const { head, headSha } = pull.pull;
    const tip = this.baseTip(pull);
    const tree = !isAncestor(repo.git, tip, headSha) && repo.git.merge(headSha, tip);
    if (!tree) return false;
    const commit = commitOn(repo, [headSha, tip], tree, "Update the branch");
    this.pushes.push({ branch: head, commit });
    moveRef(repo, hub.actor("writer"), `refs/heads/${head}`, commit);
    return true;
  }

  retarget(pull: Pull) {
    const { repo, hub } = this.world;
    this.noteBase(pull);
    retargetPull(repo, hub.actor("writer"), pull, pull.pull.base === RELEASE ? repo.defaultBranch : RELEASE);
    return true;
  }

  /** Takes the base's last commit off it, which puts that commit into the diff of a branch that has it. */
  rewindBase(pull: Pull) {
    const { repo, hub } = this.world;
    const [parent] = repo.git.commit(this.baseTip(pull))?.parents ?? [];
    if (!parent) return false;
    this.noteBase(pull);
    this.world.needsSweep = true;
    moveRef(repo, hub.actor("admin"), `refs/heads/${pull.pull.base}`, parent);
    return true;
  }

  renameDefaultBranch(name: string) {
    const { repo, hub } = this.world;
    renameBranch(repo, hub.actor("admin"), repo.defaultBranch, name);
    return true;
  }

  baseTip({ pull }: Pull) {
    return this.world.repo.branchTip(pull.base) as string;
  }

  private noteBase(pull: Pull) {
    this.formerBases.push({ pull, tip: this.baseTip(pull), until: this.world.time.now });
  }

  private leaveOut({ pull }: Pull, word: string) {
    const { repo } = this.world;
    const clean = (path: string) => `${textAt(repo, pull.headSha, path)?.replaceAll(word, "")}Fixed\n`;
    return Object.fromEntries(findFilesWith(repo, pull.headSha, word).map((path) => [path, clean(path)]));
  }

  private forcePush({ pull }: Pull, commit: string) {
    const { repo, hub } = this.world;
    this.pushes = [...this.pushes.filter(({ branch }) => branch !== pull.head), { branch: pull.head, commit }];
    moveRef(repo, hub.actor("writer"), `refs/heads/${pull.head}`, commit);
    return true;
  }
}
