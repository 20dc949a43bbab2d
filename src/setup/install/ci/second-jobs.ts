import type { Tree } from "../detect/tree.js";
import { isUnresolved } from "./expressions.js";
import { type CiCommand, isChore, type JobPlan } from "./job-plan.js";
import { DELETES_FILES } from "./reasons-to-leave.js";
import { listStacks } from "./stack-programs.js";

/** Commands that change which versions of packages are there, or the sources. */
const CHANGES_PROJECT =
  /^(sed -i|patch|git (apply|checkout)|cargo( \S+)? (update|generate-lockfile)|go (get \S+@|mod edit))|^(npm|pnpm|yarn|bun|composer|poetry|uv|(uv )?pip\S*) ((add|remove|require|uninstall|up)\b|(i|install|update) (?!.*(-g|--global)\b).*(\w@|[<>]|lowest))/;
/** These choose what an install brings. */
const CHOOSES_PACKAGES = /^(BUNDLE_(GEMFILE|WITH|WITHOUT|ONLY)|UV_(RESOLUTION|PYTHON)|COMPOSER)$/;

const VERSIONED = ["rust", "php", "python", "go", "java", "ruby", "dart", "flutter"];

/**
 * Each job of CI has a machine of its own, but here all share one checkout. This says why a job cannot share it with
 * those that were chosen before it.
 */
export function findClash(tree: Tree, plan: JobPlan, chosen: JobPlan[]): string | undefined {
  const own = listOwnCommands(plan, chosen);
  if (own.some((command) => changesProject(tree, command)) || plan.leftOut.some(({ why }) => why === DELETES_FILES))
    return "it changes packages or sources first";
  const rivals = chosen.filter((other) => mayShareStack(plan, other));
  if (rivals.length > 0 && !rivals.some((other) => describePackages(other) === describePackages(plan)))
    return "it installs other packages";
  // A lint's findings depend on the toolchain's version. So do the packages of a job for an old Rust.
  const tool = findOtherVersion(plan, chosen, plan.hasTests ? ["rust"] : VERSIONED);
  if (tool) return `it needs another version of ${tool}`;
  if (own.some(({ started }) => started.some((line) => line.startsWith("sudo ")))) return "the sandbox has no sudo";
  if (own.some(({ folder }) => !tree.has(folder))) return "it runs in a folder that the repository does not have";
  if (plan.hasTests) return plan.hasLostTests && !plan.needs ? "its tests cannot be taken" : undefined;

  // A lint is not worth a check that may fail for no fault of the work.
  if (rivals.some((other) => listOwnCommands(other, [plan]).some((command) => changesProject(tree, command))))
    return "the tests' job changes packages or sources";
  if (own.some(({ env, ownVariables }) => ownVariables.some((name) => isUnresolved(env[name] ?? ""))))
    return "it needs a value that only CI has";
  const before = own.slice(0, own.findIndex(isCheck));
  const isUnknown = before.some(({ kind, programs }) => kind === "unknown" && !isChore(programs));
  return isUnknown ? "it needs a command that init does not know" : undefined;
}

function isCheck({ kind }: CiCommand): boolean {
  return kind === "test" || kind === "lint";
}

/** A job's commands up to its last check, without those that the others have too. */
function listOwnCommands({ commands }: JobPlan, others: JobPlan[]): CiCommand[] {
  const shared = others.flatMap((other) => other.commands.map(({ text }) => text));
  return commands.slice(0, commands.findLastIndex(isCheck) + 1).filter(({ text }) => !shared.includes(text));
}

function changesProject(tree: Tree, { lines: [line = ""], folder }: CiCommand): boolean {
  const replaced = /^(?:cp|mv) .* (\S+)$/.exec(line)?.[1];
  return replaced ? tree.enter(folder).text(replaced) !== "" : CHANGES_PROJECT.test(line);
}

function mayShareStack(...plans: JobPlan[]): boolean {
  const [one = [], other = []] = plans.map(({ commands }) => listStacks(commands.flatMap(({ lines }) => lines)));
  return one.length === 0 || other.length === 0 || one.some((stack) => other.includes(stack));
}

function describePackages({ commands }: JobPlan): string {
  const variables = commands.flatMap(({ env }) => Object.entries(env)).filter(([name]) => CHOOSES_PACKAGES.test(name));
  return [...new Set(variables.map(String))].sort().join();
}

function findOtherVersion(plan: JobPlan, chosen: JobPlan[], tools: string[]): string | undefined {
  return tools.find((tool) => {
    const [own, ...others] = [plan, ...chosen].map((one) => findVersion(one, tool));
    return own && own !== (others.find(Boolean) ?? own);
  });
}

function findVersion({ toolchains }: JobPlan, tool: string): string | undefined {
  const name = new RegExp(tool === "rust" ? "rust|actions-rs" : `\\b${tool}\\b`);
  const [step] = toolchains.flatMap(({ step }) => ("uses" in step && name.test(step.uses) ? step : []));
  if (!step) return undefined;
  if (tool === "rust") return step.with?.toolchain ?? /^dtolnay.*@(.*)/.exec(step.uses)?.[1] ?? "stable";
  return (step.with?.[`${tool}-version`] ?? step.with?.sdk)?.replace(/\.x$/, "");
}
