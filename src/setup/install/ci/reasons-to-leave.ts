import type { Tree } from "../detect/tree.js";
import { isUnresolved, listSecrets } from "./expressions.js";
import type { CiCommand } from "./job-plan.js";
import type { CiStep } from "./jobs.js";
import type { Kind } from "./program-kinds.js";

/** Stands in a script for an expression that could not be resolved. */
export const UNKNOWN = "$CI_ONLY_VALUE";
/** The sandbox has none of the runner's variables, and its clone has no remote branches. */
export const CI_ONLY = /\$CI_ONLY_VALUE|\$\{?(GITHUB_(?!WORKSPACE)|RUNNER_|ACTIONS_)|\borigin\//;

/** In a clone with one branch, such a command finds no change, and passes without running a test. */
const ONLY_CHANGED = /^nx affected| --(affected|changed|changedSince|onlyChanged|since)\b|\.\.\.\[/;

export const DELETES_FILES = "it deletes the project's files";

export const REASONS: Partial<Record<Kind, string>> = {
  ship: "it deploys, publishes or uploads",
  docker: "it needs Docker",
  server: "it starts a server",
  system: "it changes the machine",
  rewrite: "it rewrites files",
  extra: "it is no test or lint",
};

/** Why a command cannot go into the configuration, in words for the user. */
export function findReasonToLeave(tree: Tree, command: CiCommand, { shell, mayFail }: CiStep): string | undefined {
  const { kind, text, preamble, folder, secrets, env, programs } = command;
  if (REASONS[kind]) return REASONS[kind];
  // Where CI stands in for such tests, the command line still runs them.
  if (command.usesDocker && kind !== "test") return REASONS.docker;
  if (command.inBackground) return REASONS.server;
  if (shell && !/^(\S*\/)?(ba)?sh\b/.test(shell) && !(/^pwsh/.test(shell) && command.isSimple && kind !== "unknown"))
    return `it is written for ${shell}`;
  const named = [...[...preamble, text].join().matchAll(/\$\{?(\w+)/g)].map(([, name = ""]) => env[name] ?? "");
  if (CI_ONLY.test([...preamble, text].join()) || [folder, ...named].some(isUnresolved))
    return "it needs a value that only CI has";
  if (command.lines.some((line) => ONLY_CHANGED.test(line))) return "it covers only what differs from another commit";
  if (/^(\/|\.\.)/.test(folder)) return "it runs outside the repository";
  const [program, ...paths] = command.isSimple ? (programs[0] ?? []) : [];
  if (program === "rm" && paths.some((path) => tree.enter(folder).has(path))) return DELETES_FILES;
  if (programs.some(([name]) => name === "sudo")) return "the sandbox has no sudo";
  if ((mayFail || command.mayFail) && (kind === "test" || kind === "lint")) return "CI lets it fail";
  const isSecret = (name: string): boolean => listSecrets(env[name] ?? "").length > 0;
  const namesSecret =
    secrets.length > 0 || [...text.matchAll(/(?<!'[^' ]*)\$\{?(\w+)/g)].some(([, name = ""]) => isSecret(name));
  const stores = command.writesFile || /\b(config|login|source|credentials?)\b/.test(text);
  const isReference = /^npm config set '[^']*'$/.test(text);
  return namesSecret && stores && !isReference ? "it would store a secret where agents can read it" : undefined;
}
