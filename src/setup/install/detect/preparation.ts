import type { CiCommand } from "../ci/job-plan.js";
import { listStacks } from "../ci/stack-programs.js";
import type { Stack } from "./commands.js";

/** These fetch packages only as they need them, so no install command would do. */
export const FETCHES_AS_IT_RUNS: Stack[] = ["maven", "gradle"];

const INSTALL_ONLY = new Map([
  ["tox", "--notest"],
  ["nox", "--install-only"],
]);

/** For checks that install their own packages, the commands that do so ahead, while set-up has the whole network. */
export function listPreparations(checks: CiCommand[]): [check: CiCommand, text: string][] {
  const fetching = checks.filter(
    ({ lines, usesDocker }) => !usesDocker && listStacks(lines).some((stack) => FETCHES_AS_IT_RUNS.includes(stack)),
  );
  const isCovered = ({ kind, folder }: CiCommand): boolean =>
    kind !== "test" && fetching.some((other) => other.kind === "test" && other.folder === folder);
  // If one of these fails, `test` says why.
  return checks.flatMap((check): [CiCommand, string][] => {
    const { text, lines, isSimple } = check;
    if (fetching.includes(check)) return isCovered(check) ? [] : [[check, `${text} || true`]];
    const option = isSimple && INSTALL_ONLY.get(lines[0]?.split(" ")[0] ?? "");
    return option ? [[check, `${text.replace(/ -- .*/, "")} ${option} || true`]] : [];
  });
}
