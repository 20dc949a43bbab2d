import type { Tree } from "../detect/tree.js";
import { type CiCommand, isChore, type JobPlan } from "./job-plan.js";

/** Commands that change which versions of packages are there, or the sources. */
const CHANGES_PROJECT =
  /^(sed -i|patch|git (apply|checkout)|cargo( \S+)? (update|generate-lockfile)|go (get \S+@|mod edit))|^(npm|pnpm|yarn|bun|composer|poetry|uv|(uv )?pip\S*) ((add|remove|require|uninstall|up)\b|(i|install|update) (?!.*(-g|--global)\b).*(\w@|[<>]|lowest))/;
/** These choose what an install brings. */
const CHOOSES_PACKAGES = /^(BUNDLE_|UV_(RESOLUTION|PYTHON)|COMPOSER$)/;

/**
 * Each job of CI has a machine of its own, but here all share one checkout. This says why a job cannot share it with
 * those that were chosen before it.
 */
export function findClash(tree: Tree, plan: JobPlan, chosen: JobPlan[]): string | undefined {
  const others = chosen.flatMap(({ commands }) => commands);
  const isCheck = ({ kind }: CiCommand): boolean => kind === "test" || kind === "lint";
  const own = plan.commands
    .slice(0, plan.commands.findLastIndex(isCheck) + 1)
    .filter(({ text }) => !others.some((other) => other.text === text));
  if (own.some(({ lines: [line = ""] }) => CHANGES_PROJECT.test(line))) return "it changes packages or sources first";
  const choosesOthers = ([name, value]: [string, string]): boolean =>
    CHOOSES_PACKAGES.test(name) && !others.some(({ env }) => env[name] === value);
  if (others.length > 0 && own.some(({ env }) => Object.entries(env).some(choosesOthers)))
    return "it installs other packages";
  if (own.some(({ folder }) => !tree.has(folder))) return "it runs in a folder that the repository does not have";
  if (plan.hasTests) return plan.hasLostTests && !plan.needs ? "its tests cannot be taken" : undefined;
  // A lint is not worth a set-up that may fail.
  const before = own.slice(0, own.findIndex(isCheck));
  const isUnknown = before.some(({ kind, programs }) => kind === "unknown" && !isChore(programs));
  return isUnknown ? "it needs a command that init does not know" : undefined;
}
