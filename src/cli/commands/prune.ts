import { plural } from "../../github/render/view.js";
import { ProblemError } from "../../problem.js";
import { canAsk, confirm } from "../ask.js";
import type { CliContext } from "../context.js";
import { Archive } from "../remote-runs/archive.js";
import { findFinished, MIN_DAYS, remove } from "../remote-runs/prune.js";
import { say, table } from "../terminal.js";
import { age, clipped, connected } from "./board.js";

interface Options {
  repo?: string;
  olderThan: number;
  yes?: boolean;
  dryRun?: boolean;
}

export async function prune(cli: CliContext, { repo, olderThan, yes, dryRun }: Options): Promise<void> {
  if (olderThan < MIN_DAYS) {
    throw new ProblemError({
      code: "prune.too-recent",
      message: "Without its journal, the recent commands of a run could be applied again.",
      next: `Give --older-than ${MIN_DAYS} or more.`,
    });
  }
  const github = await connected(cli, repo);
  await Archive.use(github, async (archive) => {
    const found = await findFinished(github, archive, olderThan);
    if (found.length === 0)
      return say(`${github.fullName} has no finished run older than ${olderThan} days to remove.`);
    const rows = found.map(({ number, title, updatedAt, unpushed }) => [
      `#${number}`,
      clipped(title, 60),
      age(updatedAt),
      unpushed ? "holds work that never reached its branch" : "",
    ]);
    say(table(rows));
    const what = `${plural(found.length, "run")} from ${github.fullName}`;
    if (dryRun) return say(`This would remove ${what}.`);
    if (!yes && !canAsk()) {
      const message = `There is no terminal on which to ask before removing ${what}.`;
      throw new ProblemError({ code: "prune.unconfirmed", message, next: "Add --yes to remove them." });
    }
    if (!yes && !(await confirm(`Remove ${what}, audit trails included, for good?`)))
      return say("Nothing was removed.");
    let removed = 0;
    try {
      for await (const _ of remove(github, archive, found)) removed += 1;
    } finally {
      say(`Removed ${removed} of ${what}.`);
    }
  });
}
