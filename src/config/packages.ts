import { quote } from "shlex";
import type { RunState } from "../engine/state.js";
import type { Problem } from "../problem.js";
import type { ApproverRules } from "../workflow/model.js";
import { CONFIG_PATH, type Config, DEFAULT_CONFIG } from "./config.js";

type Gates = Record<string, ApproverRules>;

/** The package that an issue's labels choose, if any. */
export function packageOf({ packages }: Config, labels: readonly string[]): { name?: string } | { problem: Problem } {
  const held = new Set(labels.map((label) => label.trim().toLowerCase()));
  const chosen = Object.entries(packages)
    .map(([name, { label = name }]) => ({ name, label }))
    .filter(({ label }) => held.has(label.trim().toLowerCase()));
  if (chosen.length <= 1) return { name: chosen[0]?.name };
  return {
    problem: {
      code: "package.ambiguous",
      message: `The labels ${chosen.map(({ label }) => `"${label}"`).join(" and ")} each choose a package, and a run has one.`,
      next: `Leave one of them, or none to work on the whole repository. \`packages\` in ${CONFIG_PATH} lists them.`,
    },
  };
}

/** The configuration as a run in that package sees it: the package's commands and approvers laid over the others. */
export function inPackage(config: Config, name: string | undefined): Config {
  const own = name === undefined ? undefined : config.packages[name];
  if (!own) return config;
  const inRoot = (command: string): string => (own.root === "." ? command : `cd ${quote(own.root)} && ${command}`);
  const overlaid = (gates: Gates = {}): Gates =>
    Object.fromEntries(
      Object.keys({ ...gates, ...own.gates }).map((id) => [
        id,
        { ...gates[id], ...own.gates?.["*"], ...own.gates?.[id] },
      ]),
    );
  const workflows = Object.entries(config.workflows).map(([id, one]) => [id, { ...one, gates: overlaid(one.gates) }]);
  return {
    ...config,
    package: name,
    setup: [...config.setup, ...(own.setup ?? []).map(inRoot)],
    test: own.test ? inRoot(own.test) : config.test,
    env: { ...config.env, ...own.env },
    gates: overlaid(config.gates),
    workflows: Object.fromEntries(workflows),
  };
}

/** The live configuration for a run that is under way. A package that is no longer there keeps its last settings. */
export function inSamePackage(live: Config, state: RunState): Config {
  const { package: name, packages } = startedWith(state);
  const last = Object.entries(packages).filter(([other]) => other === name);
  return inPackage({ ...live, packages: { ...Object.fromEntries(last), ...live.packages } }, name);
}

/** Globs for what other packages' approvers decide, and this run may therefore not change. */
export function otherPackages(state: RunState): string[] {
  const { package: name, packages } = startedWith(state);
  const own = name === undefined ? undefined : packages[name]?.root;
  if (own === undefined) return [];
  const roots = Object.values(packages).map(({ root }) => root);
  return roots.filter((root) => root !== "." && !`${own}/`.startsWith(`${root}/`)).map((root) => `${root}/**`);
}

function startedWith({ start }: RunState): Config {
  return { ...DEFAULT_CONFIG, ...(start.config as Partial<Config>) };
}
