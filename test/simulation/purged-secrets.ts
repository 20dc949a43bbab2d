import type { MemoryGit } from "../local-github/index.js";
import { findFilesWith } from "./contents.js";
import { textAt } from "./memory-repository.js";
import { isBots, type People } from "./people.js";
import { JOURNAL, type World } from "./world.js";

/** No job that has seen a secret purged shows it, stores it or pushes it again. */
export class PurgedSecrets {
  /** How often each secret stood in each place when GitHub last changed. */
  private readonly counts = new Map<string, number>();

  constructor(
    private readonly world: World,
    private readonly people: People,
  ) {
    world.hub.on("change", () => this.check());
  }

  private check() {
    const { world } = this;
    for (const { secret, at } of this.people.authors.purges) {
      for (const [place, text] of this.readPlaces(secret)) {
        const count = text.split(secret).length - 1;
        const isNew = count > (this.counts.get(`${secret} ${place}`) ?? 0);
        this.counts.set(`${secret} ${place}`, count);
        const knows = (world.acting?.fetchedWorkAt ?? 0) > at;
        world.expect(!isNew || !knows, `the purged ${secret} appears in ${place}`);
      }
    }
  }

  private *readPlaces(secret: string): Iterable<[string, string]> {
    const { repo } = this.world;
    // A person's reply by mail may quote what Towpath showed before the purge.
    for (const { id, body } of [...repo.comments.values()].filter(isBots)) yield [`comment ${id}`, body];
    for (const { number, body, pull } of repo.pulls) {
      yield [`pull request ${number}`, body ?? ""];
      const commits = repo.git.log(pull.headSha).filter(({ sha }) => findFilesWith(repo, sha, secret).length > 0);
      yield [`the history of ${pull.head}`, commits.length > 0 ? secret : ""];
    }
    const tip = repo.git.tip(JOURNAL) ?? "";
    yield ["the journal", [...(repo.git as MemoryGit).files(tip).keys()].map((name) => textAt(repo, tip, name)).join()];
  }
}
