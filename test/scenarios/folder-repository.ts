import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { CheckoutOptions } from "../../src/runtime/git/repository.js";
import type { Edit } from "../../src/runtime/git/workspace.js";
import type { Actor, Repository as Hosted, MemoryGit } from "../local-github/index.js";
import { MemoryCheckout, MemoryRepository, textAt } from "../simulation/memory-repository.js";

/** A repository in memory whose checkout is also in a folder, for steps that read files or tick them. */
export class FolderRepository extends MemoryRepository {
  constructor(
    private readonly hosted: Hosted,
    actor: Actor,
    private readonly parent: string,
  ) {
    super(hosted, actor, parent, async (_, effect) => effect());
  }

  override async checkOut({ commit }: CheckoutOptions) {
    this.checkout = new FolderCheckout(this.hosted, mkdtempSync(join(this.parent, "checkout-")), commit);
    await this.checkout.checkOut(commit);
    return this.checkout;
  }
}

class FolderCheckout extends MemoryCheckout {
  private readonly onDisk = new Map<string, string>();

  constructor(
    private readonly hosted: Hosted,
    folder: string,
    head: string,
  ) {
    super(hosted, folder, head);
  }

  override async checkOut(commit: string) {
    await super.checkOut(commit);
    const paths = (this.hosted.git as MemoryGit).files(commit).keys();
    for (const path of new Set([...this.onDisk.keys(), ...paths])) {
      const [file, text] = [join(this.folder, path), textAt(this.hosted, commit, path)];
      if (text === this.onDisk.get(path)) continue;
      if (text === undefined) {
        rmSync(file);
        this.onDisk.delete(path);
        continue;
      }
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, text);
      this.onDisk.set(path, text);
    }
  }

  override async begin(): Promise<Edit> {
    const edit = await super.begin();
    return {
      ...edit,
      changes: (...given) => {
        this.takeEditsFromDisk();
        return edit.changes(...given);
      },
      end: async (...given) => {
        const head = await edit.end(...given);
        await this.checkOut(this.head);
        return head;
      },
    };
  }

  private takeEditsFromDisk() {
    for (const [path, known] of this.onDisk) {
      const file = join(this.folder, path);
      const text = path.endsWith(".md") && existsSync(file) ? readFileSync(file, "utf8") : known;
      if (text === known) continue;
      this.written[path] = text;
      this.onDisk.set(path, text);
    }
  }
}
