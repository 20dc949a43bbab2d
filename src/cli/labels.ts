import { ProblemError } from "../problem.js";
import { type Box, MAX_OUTPUT_BYTES } from "../runtime/process/box.js";
import type { StepHost } from "../steps/host.js";

const TIMEOUT_SECONDS = 60;

/** Adds labels as the person who is logged in to GitHub's own command line. */
export function labelsThroughGh(box: Box, folder: string, signal: AbortSignal): StepHost["addLabel"] {
  const gh = async (...args: string[]): Promise<string> => {
    const limits = { timeoutSeconds: TIMEOUT_SECONDS, maxOutputBytes: MAX_OUTPUT_BYTES };
    const { exitCode, stdout, stderr } = await box.run({ argv: ["gh", ...args], folder, env: {}, signal, ...limits });
    if (exitCode === 0) return stdout.trim();
    throw new ProblemError({
      code: "github.gh-failed",
      message: exitCode === 127 ? "This step needs GitHub's command line, `gh`." : `\`gh ${args[0]}\` failed.`,
      next: "Install it from https://cli.github.com, and check `gh auth status`.",
      detail: stderr,
    });
  };
  return async (target, label) => {
    const repository =
      target.repository ?? (await gh("repo", "view", "--json", "nameWithOwner", "--jq", ".nameWithOwner"));
    // Pull requests are labelled through the issues API too.
    const path = `repos/${repository}/issues/${target.number}/labels`;
    const present = (await gh("api", path, "--paginate", "--jq", ".[].name")).toLowerCase().split("\n");
    const added = !present.includes(label.toLowerCase());
    if (added) await gh("api", path, "--method", "POST", "--raw-field", `labels[]=${label}`);
    return { repository, added };
  };
}
