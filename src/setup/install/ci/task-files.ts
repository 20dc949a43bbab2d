import { parse as parseToml } from "smol-toml";
import { readYaml } from "../actions-files.js";
import type { Tree } from "../detect/tree.js";

/** For each task runner whose tasks are plain data, its tasks by name. */
const TASKS: Record<string, (tree: Tree) => unknown> = {
  poe: ({ text }) => Object(readToml(text("pyproject.toml")).tool).poe?.tasks,
  mise: ({ text }) => readToml(text("mise.toml") || text(".mise.toml")).tasks,
  task: ({ text, named }) => Object(readYaml(text(named(/^taskfile(\.dist)?\.ya?ml$/i)[0] ?? ""))).tasks,
  melos: ({ text }) => Object(readYaml(text("melos.yaml")) || Object(readYaml(text("pubspec.yaml"))).melos).scripts,
};

const COMMAND_KEYS = ["cmd", "cmds", "shell", "run", "exec", "steps", "sequence"];
const CALL_KEYS = ["deps", "depends", "ref", "task"];

/** The commands of some tasks, one on each line. Empty for a runner whose tasks cannot be read. */
export function readTasks(tree: Tree, runner: string, names: string[]): string {
  const tasks = Object(TASKS[runner]?.(tree));
  const wanted = new Set(names);
  const listCommands = (value: unknown, mayCall: boolean): string[] => {
    if (Array.isArray(value)) return value.flatMap((one) => listCommands(one, true));
    if (typeof value === "object" && value !== null) {
      const parts = value as Record<string, unknown>;
      return [...CALL_KEYS, ...COMMAND_KEYS].flatMap((key) => listCommands(parts[key], CALL_KEYS.includes(key)));
    }
    if (typeof value !== "string") return [];
    if (!mayCall || !Object.hasOwn(tasks, value)) return [value.replace(/\{\{.*?\}\}/g, "")];
    wanted.add(value);
    return [];
  };
  const commands: string[] = [];
  for (const name of wanted) commands.push(...listCommands(tasks[name], false));
  return commands.join("\n");
}

function readToml(text: string): Record<string, unknown> {
  try {
    return parseToml(text);
  } catch {
    return {};
  }
}
