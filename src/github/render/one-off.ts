import { failedChecks } from "../../engine/gates/verdicts.js";
import { failedOutput, untestedLines } from "./caveats.js";
import { paragraphs } from "./inert.js";
import { waitingCiNote } from "./pull.js";
import { command, commitLink, heading, mention, type RunView } from "./view.js";

/** The run is gone once this is posted, so it offers no command that needs one. */
export function describeOneOffEnding(view: RunView): string {
  const { site, state, onGitHub, config } = view;
  const who = mention(onGitHub.by);
  const commits = state.commits.map(({ commit }) => commitLink(site, commit)).join(", ");
  if (commits === "") return paragraphs(heading("🤔", "Nothing was changed"), `${who} The agent made no change.`);
  const failed = failedChecks(state);
  const pushed = `${who} Pushed ${commits} to this branch. Pull before you push again.`;
  return paragraphs(
    failed.length > 0
      ? heading("⚠️", "The change is pushed, but the checks fail")
      : heading("✅", "The change is pushed"),
    pushed,
    failed.length > 0 && `Push a fix, or have the agent try again with ${command(site, "fix <what to change>")}.`,
    ...(config.checks === "ci" ? [] : untestedLines(view)),
    ...failed.map(failedOutput),
    waitingCiNote(view),
  );
}
