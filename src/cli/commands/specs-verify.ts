import { join } from "node:path";
import { tasksInScope } from "../../methods/judge/agenda.js";
import { Examiner } from "../../methods/judge/examiner.js";
import { type Replayed, replay } from "../../methods/judge/replay.js";
import type { JudgedCriterion } from "../../methods/judge/standing.js";
import { TestBed } from "../../methods/judge/test-bed.js";
import { testCommandOf } from "../../methods/judge/test-command.js";
import { ProblemError } from "../../problem.js";
import { WorkTree } from "../../runtime/git/work-tree.js";
import { folderProject } from "../../runtime/journal/folder-project.js";
import { createDirectBox } from "../../runtime/process/direct-box.js";
import type { CliContext } from "../context.js";
import { setUpLocally } from "../local-set-up.js";
import { readConfig } from "../settings.js";
import { say, sayJson } from "../terminal.js";
import { commitAt, type Evidence, type EvidenceOptions, withEvidence } from "./specs-evidence.js";

export function verify(cli: CliContext, options: EvidenceOptions & { task?: string }): Promise<number> {
  return withEvidence(cli, options, async (evidence) => {
    const { standing } = evidence;
    const { task = "", json } = options;
    const tasks =
      task && !standing.bug ? tasksInScope(standing, { task, runId: "", parallel: 1, check: true }) : undefined;
    if (tasks?.some(({ label }) => label === "ticked_without_evidence") && !options.ref) {
      const input = [`feature=${standing.spec.folder}`, `task=${task}`, "check=true"];
      return (await import("./run.js")).run(cli, "evidence", { input, json });
    }
    const claimed = [...standing.criteria.values()].filter(
      ({ id, entry }) => entry?.green && (tasks?.some(({ restsOn }) => restsOn.includes(id)) ?? true),
    );
    if (claimed.length === 0) {
      throw new ProblemError({
        code: "judge.no-evidence",
        message: `No criterion of ${task ? `task ${task}` : standing.spec.folder} is recorded as green, so there is nothing to run again.`,
        next: `Run the evidence workflow${task || standing.bug ? "" : ", or check an existing tick with `towpath verify --task <id>`"}.`,
      });
    }
    const criteria = await rerun(cli, evidence, claimed);
    const holds = criteria.every((each) => each.holds);
    if (json) sayJson({ feature: standing.spec.feature, holds, criteria });
    else say([...criteria.map(lineFor), "", holds ? "The evidence holds." : "The evidence does not hold."].join("\n"));
    return holds ? 0 : 1;
  });
}

async function rerun(
  cli: CliContext,
  { standing, files, ref, project, git, scratch }: Evidence,
  criteria: JudgedCriterion[],
): Promise<Replayed[]> {
  const config = await readConfig(folderProject(cli.root));
  const { runner = "auto", test_timeout = 1800 } = config.workflows?.evidence?.inputs ?? {};
  const command = testCommandOf(config.test, String(runner), files, standing.spec.project);
  const head = ref ? commitAt(project, ref) : project.head();
  const origin = new WorkTree({ git, folder: join(scratch, "files"), storage: scratch, kind: "runner" });
  const box = createDirectBox({ env: cli.env });
  const { signal } = new AbortController();
  const setUp = (tree: WorkTree): Promise<void> => setUpLocally(tree, { project, config, box, signal });
  try {
    const bed = new TestBed({ origin, box, command, timeoutSeconds: Number(test_timeout), mounts: [], setUp, signal });
    return await replay(new Examiner(bed), standing, head, criteria);
  } finally {
    await box.close();
  }
}

function lineFor({ id, holds, red, green, squashed, fault }: Replayed): string {
  if (!holds) return `✗ ${id} ${fault}`;
  const colours = [red && `red on ${red.slice(0, 7)}`, `green on ${green?.slice(0, 7)}`].filter(Boolean).join(", ");
  return `✓ ${id} ${colours}${squashed ? " (the recorded commits are gone, so those around the merge stand in)" : ""}`;
}
