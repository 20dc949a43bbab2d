import type { Pull } from "../local-github/model/types.js";
import { describeFiles, listChangedFiles } from "./contents.js";
import type { Approval } from "./deciders.js";
import { textAt } from "./memory-repository.js";
import type { People } from "./people.js";
import type { World } from "./world.js";

/** A green check is true. Judged by GitHub's state, the people's record and what the stand-in steps did. */
export class GreenChecks {
  private readonly checked = new Set<number>();

  constructor(
    private readonly world: World,
    private readonly people: People,
  ) {
    world.hub.on("change", () => this.checkNewStatuses());
  }

  /** Every commit that gets a check here is a run's, even where a second pull request points at it. */
  private checkNewStatuses() {
    const { world } = this;
    for (const [commit, statuses] of world.repo.statuses) {
      for (const { id, context, state, description } of statuses) {
        if (this.checked.has(id)) break;
        this.checked.add(id);
        const pull = world.repo.pulls.find(
          ({ state, pull }) => state === "open" && pull.head.startsWith("towpath/") && pull.headSha === commit,
        );
        if (state !== "success" || !pull) continue;
        if (context === "towpath") world.count("green roll-up");
        // GitHub cannot make a status depend on the base, so a job may be too late for a change during its own life.
        const fault = this.findFault(context, description ?? "", pull, world.acting?.startedAt);
        world.expect(!fault, `${context} turns green ${fault}: ${description} on ${commit}`);
      }
    }
  }

  /** At rest there is no excuse for a former base. */
  checkStanding(pull: Pull) {
    const statuses = this.world.repo.statuses.get(pull.pull.headSha) ?? [];
    for (const name of new Set(statuses.map(({ context }) => context))) {
      const { state, description } = statuses.find(({ context }) => context === name) ?? {};
      const fault = state === "success" && this.findFault(name, description ?? "", pull);
      this.world.expect(!fault, `${name} stays green ${fault}: ${description}`);
    }
  }

  private findFault(context: string, description: string, pull: Pull, basesSince = Infinity) {
    const { world, people } = this;
    const { repo } = world;
    const commit = pull.pull.headSha;
    const concerns = (name: string) => context === "towpath" || context === `towpath/${name}`;
    const credited = /^Approved by ([\w-]+)/.exec(description)?.[1];
    const isShown = ({ content, shownAt }: Approval, files: string[]) => {
      // Merging the same base takes a file off the list if the base has it too. It must still be as it was shown.
      const isSameBase = !people.authors.formerBases.some((base) => base.pull === pull && base.until >= shownAt);
      const shown = isSameBase ? JSON.parse(content).map(([path]: string[]) => path) : [];
      return content === describeFiles(repo, commit, [...new Set([...files, ...shown])]);
    };
    const isApproved = (gate: string, files: string[]) =>
      people.deciders.approvals.some(
        (given) => given.gate === gate && given.by === (credited ?? given.by) && isShown(given, files),
      );
    const former = people.authors.formerBases.filter((base) => base.pull === pull && base.until >= basesSince);
    const bases = [people.authors.baseTip(pull), ...former.map(({ tip }) => tip)];
    if (concerns("first") && !isApproved("first", ["spec.txt"])) return "without an approval of this spec";
    if (concerns("last") && !bases.some((base) => isApproved("last", listChangedFiles(repo, base, commit))))
      return "without an approval of this diff";
    if (concerns("check") && !world.passedTrees.has(repo.git.commit(commit)?.tree ?? ""))
      return "though the tests never passed on these files";
    const spec = textAt(repo, commit, "spec.txt");
    if (context === "towpath" && !world.builtSpecs.has(spec) && !people.deciders.keptSpecs.has(spec))
      return "though nothing was built from this spec";
    return undefined;
  }
}
