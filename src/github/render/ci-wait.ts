import { APPROVE_RUNS, type CiStanding } from "./ci.js";
import { codeList, paragraphs } from "./inert.js";
import { command, commitLink, heading, nextStep, type RunView } from "./view.js";

const MAX_NAMES = 10;

export function ciWaitComment(view: RunView, standing: CiStanding, needsClick: boolean): string {
  const { site, state, onGitHub } = view;
  const commit = commitLink(site, state.ciCommit as string);
  const lead = `The work is tested by this project's CI, which has no result for ${commit} yet.`;
  const then = `The run carries on when CI has ended. If it does not, comment ${command(site, "continue")}.`;
  const advice = adviseOn(view, standing, needsClick);
  return paragraphs(heading("⏳", "Waiting for CI"), lead, nextStep(onGitHub.by, advice), then);
}

function adviseOn({ site }: RunView, { kind, names }: CiStanding, needsClick: boolean): string {
  const listed = codeList(names, MAX_NAMES);
  switch (kind) {
    case "needs-approval":
      return APPROVE_RUNS;
    case "running":
      return `${listed} has not ended in a day. Run it again.`;
    case "abandoned":
      return `${listed} ended without a result. Run it again, or fix its workflow file.`;
    case "all-skipped":
      return "CI skipped every check. If it skips drafts, mark this pull request ready for review and run CI again.";
    case "none":
      return `Nothing shows that this repository has CI. Add some, or take \`checks: ci\` out of \`.github/towpath.yml\` and comment ${command(site, "retry")}.`;
    default:
      if (!needsClick)
        return `${listed} has not started. Start it. A conflict with the base, or a disabled workflow, can be the cause.`;
      return `${listed} has not started. ${APPROVE_RUNS} If there is no such button, push a commit of your own (an empty one will do): Towpath's pushes start no \`push\` workflow.`;
  }
}
