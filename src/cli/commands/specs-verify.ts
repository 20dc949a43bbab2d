import { join } from "node:path";
import { type ReplayResult, replay } from "../../methods/judge/replay.js";
import type { JudgedCriterion } from "../../methods/judge/spec-status.js";
import { TestCheckout } from "../../methods/judge/test-checkout.js";
import { resolveTestCommand } from "../../methods/judge/test-command.js";
import { TestRunner } from "../../methods/judge/test-runner.js";
import { selectTasks } from "../../methods/judge/work-plan.js";
import { ProblemError } from "../../problem.js";
import { WorkTree } from "../../runtime/git/work-tree.js";
import { folderProject } from "../../runtime/journal/folder-project.js";
import { createDirectBox } from "../../runtime/process/direct-box.js";
import { ProjectVariables } from "../../runtime/secrets/project-variables.js";
import type { CliContext } from "../context.js";
import { createLocalClones } from "../local-set-up.js";
import { readConfig } from "../settings.js";
import { say, sayJson } from "../terminal.js";
import { commitAt, type Evidence, type EvidenceOptions, withEvidence } from "./specs-evidence.js";

export function verify(cli: CliContext, options: EvidenceOptions & { task?: string }): Promise<number> {
  return withEvidence(cli, options, async (evidence) => {
    const { specStatus } = evidence;
    const { task = "", json } = options;
    const tasks =
      task && !specStatus.bug ? selectTasks(specStatus, { task, runId: "", parallel: 1, check: true }) : undefined;
    if (tasks?.some(({ label }) => label === "ticked_without_evidence") && !options.ref) {
      const input = [`feature=${specStatus.spec.folder}`, `task=${task}`, "check=true"];
      return (await import("./run.js")).run(cli, "evidence", { input, json });
    }
    const claimed = [...specStatus.criteria.values()].filter(
      ({ id, entry }) => entry?.green && (tasks?.some(({ restsOn }) => restsOn.includes(id)) ?? true),
    );
    if (claimed.length === 0) {
      throw new ProblemError({
        code: "judge.no-evidence",
        message: `No criterion of ${task ? `task ${task}` : specStatus.spec.folder} is recorded as green, so there is nothing to run again.`,
        next: `Run the evidence workflow${task || specStatus.bug ? "" : ", or check an existing tick with `towpath verify --task <id>`"}.`,
      });
    }
    const criteria = await rerun(cli, evidence, claimed);
    const holds = criteria.every((each) => each.holds);
    if (json) sayJson({ feature: specStatus.spec.feature, holds, criteria });
    else say([...criteria.map(lineFor), "", holds ? "The evidence holds." : "The evidence does not hold."].join("\n"));
    return holds ? 0 : 1;
  });
}

async function rerun(
  cli: CliContext,
  { specStatus, files, ref, project, git, scratch }: Evidence,
  criteria: JudgedCriterion[],
): Promise<ReplayResult[]> {
  const config = await readConfig(folderProject(cli.root));
  const { runner = "auto", test_timeout = 1800 } = config.workflows?.evidence?.inputs ?? {};
  const command = resolveTestCommand(config.test, String(runner), files, specStatus.spec.project);
  const head = ref ? commitAt(project, ref) : project.head();
  const origin = new WorkTree({ git, folder: join(scratch, "files"), storage: scratch, kind: "runner" });
  const box = new ProjectVariables(config, cli.env).applyTo(createDirectBox({ env: cli.env }));
  const { signal } = new AbortController();
  const clones = createLocalClones(origin, { project, config, box, signal });
  try {
    const checkout = new TestCheckout({
      clones,
      box,
      command,
      timeoutSeconds: Number(test_timeout),
      mounts: [],
      signal,
    });
    return await replay(new TestRunner(checkout), specStatus, head, criteria);
  } finally {
    await box.close();
  }
}

function lineFor({ id, holds, red, green, squashed, fault }: ReplayResult): string {
  if (!holds) return `✗ ${id} ${fault}`;
  const colours = [red && `red on ${red.slice(0, 7)}`, `green on ${green?.slice(0, 7)}`].filter(Boolean).join(", ");
  return `✓ ${id} ${colours}${squashed ? " (the recorded commits are gone, so those around the merge stand in)" : ""}`;
}
