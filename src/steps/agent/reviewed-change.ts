import type { VisitContext } from "../../engine/performer.js";
import type { WorkTree } from "../../runtime/git/work-tree.js";
import type { AgentStep } from "../../workflow/model.js";
import type { StepHost } from "../host.js";
import { openWorkspace } from "../in-workspace.js";
import { countLines, shortenMiddle } from "../shorten.js";
import type { PromptFiles } from "./prompt-files.js";
import { findLastReview } from "./review.js";

const MAX_LIST_CHARACTERS = 3000;
const FILE_START = /^(?=diff --git )/m;

/** The diff, for a step that reviews or describes the whole change. Outside the sandbox it has no shell to run git in. */
export async function describeReviewedChange(
  step: AgentStep,
  context: VisitContext,
  host: StepHost,
  files: PromptFiles,
): Promise<string | undefined> {
  if (typeof step.result !== "string" || (step.covers && step.covers !== "diff")) return undefined;
  const change = await host.versions.readWholeChange(
    context,
    (await openWorkspace(host, context.isolation)) as WorkTree,
  );
  if (!change) return describeChangedFiles(context, files);
  const base = `commit ${change.base.slice(0, 12)}`;
  if (change.patch === "") return `# The change\n\nNo file differs from ${base}.`;
  const since = await readChangeSinceReview(context, host);
  const show = (patch: string, name: string, limit?: number): string =>
    `<diff>\n${files.bound(patch.trimEnd(), name, { limit, digest: listFiles })}\n</diff>`;
  // A reviewer that has read the whole in this session needs only what is new.
  return [
    "# The change",
    `All that differs from ${base}. If only a digest is here, read the whole text, unless you did in an earlier turn.`,
    show(change.patch, "change", since ? 0 : undefined),
    since && `What has changed since the last review:\n\n${show(since, "since last review")}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** Undefined unless all of it can be shown. */
async function readChangeSinceReview(context: VisitContext, { versions }: StepHost): Promise<string | undefined> {
  const commit = context.isolation.length === 0 ? findLastReview(context)?.commit : undefined;
  const { files = [], patch = "" } = (commit && (await versions.describeChange(commit, ["**"]))) || {};
  return patch !== "" && patch.split(FILE_START).length >= files.length ? patch : undefined;
}

function describeChangedFiles({ run }: VisitContext, files: PromptFiles): string | undefined {
  const changed = new Set([...run.state.lastWork.values()].flatMap((work) => work.changed));
  if (changed.size === 0) return undefined;
  const lead = "There is no commit to compare with. The run's steps changed these files:";
  return files.boundSection(`# The change\n\n${lead}\n\n${[...changed].join("\n")}`);
}

/** Each file of a patch, with the line at which it begins there. */
function listFiles(patch: string): string {
  let line = 1;
  const rows = patch.split(FILE_START).map((part) => {
    const count = (mark: RegExp): number => part.match(mark)?.length ?? 0;
    const path = /^diff --git .* "?b\/(.*?)"?$/m.exec(part)?.[1];
    const row = `line ${line}: ${path} (+${count(/^\+(?!\+\+ )/gm)} -${count(/^-(?!-- )/gm)})`;
    line += countLines(part) - 1;
    return row;
  });
  return shortenMiddle(rows.join("\n"), MAX_LIST_CHARACTERS, () => "more files");
}
