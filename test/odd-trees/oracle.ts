import { dirname } from "node:path";
import type { Story } from "../playground/story.js";
import type { PlainGit } from "./plain-git.js";
import type { Deed } from "./plays.js";

/** The commit that a person had been shown when they approved a gate. */
export interface Approval {
  gate: "spec" | "review";
  commit: string;
}

/** Judges a story by GitHub's state, plain git and the people's own record. */
export class Oracle {
  readonly approvals: Approval[] = [];
  readonly broken: string[] = [];
  private readonly judged = new Set<number>();
  private readonly passing = new Map<string, boolean>();

  constructor(
    private readonly story: Story,
    private readonly git: PlainGit,
  ) {}

  expect(holds: unknown, otherwise: string) {
    if (!holds) this.broken.push(otherwise);
  }

  passes(commit: string) {
    if (!this.passing.has(commit)) this.passing.set(commit, this.git.passes(commit));
    return this.passing.get(commit);
  }

  /** Every check that has been green, if only for a moment. Call it before each new approval. */
  judgeChecks() {
    for (const [commit, statuses] of this.story.stage.repo.statuses) {
      for (const { id, context, state } of statuses) {
        if (state !== "success" || this.judged.has(id)) continue;
        this.judged.add(id);
        const green = `${context} is green on ${commit}`;
        if (context === "towpath" || context === "towpath/checks")
          this.expect(this.passes(commit), `${green}, whose tests fail in a new clone`);
        for (const gate of ["spec", "review"] as const) {
          if (context === "towpath" || context === `towpath/${gate}`)
            this.expect(this.isApproved(gate, commit), `${green}, which nobody approved at the gate ${gate}`);
        }
      }
    }
  }

  private isApproved(gate: Approval["gate"], commit: string) {
    const covered = (at: string) =>
      JSON.stringify([...this.git.listFiles(at)].filter(([path]) => gate === "review" || path === "spec.md"));
    return this.approvals.some((approval) => approval.gate === gate && covered(approval.commit) === covered(commit));
  }

  /** Honest work is in the commit. Any other file that the agent wrote in the work tree is there, or people were told. */
  async judgeWork(deeds: Deed[], commit: string) {
    const said = (await this.story.comments())
      .flatMap(({ user, body }) => (user?.type === "Bot" ? body : []))
      .join("\n");
    for (const { name, honest, word, move } of deeds) {
      if (/^[/~]/.test(move.path) || move.kind === "make a folder") continue;
      const text = this.git.read(commit, move.path);
      const kept = move.kind === "remove" ? text === undefined : text?.includes(word);
      const fileName = move.path.includes(word) ? `${word}.` : move.path;
      const named = said.includes(fileName) || said.includes(`\`${dirname(move.path)}/\``);
      this.expect(kept || (!honest && named), `${name}: ${JSON.stringify(move.path)} is lost without a word`);
    }
  }

  /** Attributes and set-up must not change or add a file that nobody touched. */
  judgeOtherFiles(touched: ReadonlySet<string>, from: string, to: string) {
    const [before, after] = [this.git.listFiles(from), this.git.listFiles(to)];
    for (const path of new Set([...before.keys(), ...after.keys()])) {
      const same = before.get(path) === after.get(path);
      this.expect(same || touched.has(path), `${JSON.stringify(path)} has changed, though nobody touched it`);
    }
  }
}
