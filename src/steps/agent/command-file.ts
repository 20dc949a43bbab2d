import { parse as parseToml } from "smol-toml";
import { ProblemError } from "../../problem.js";
import type { ProjectFiles } from "../../workflow/project-files.js";

/** Where `specify init` puts a command for each agent. Any of them serves any agent, since Towpath expands it. */
const LAYOUTS: Record<string, (dotted: string, hyphened: string) => string[]> = {
  claude: (dotted, hyphened) => [`.claude/skills/${hyphened}/SKILL.md`, `.claude/commands/${dotted}.md`],
  codex: (dotted, hyphened) => [`.agents/skills/${hyphened}/SKILL.md`, `.codex/prompts/${dotted}.md`],
  copilot: (dotted, hyphened) => [
    `.github/skills/${hyphened}/SKILL.md`,
    `.github/agents/${dotted}.agent.md`,
    `.github/prompts/${dotted}.prompt.md`,
  ],
  gemini: (dotted) => [`.gemini/commands/${dotted}.toml`],
  opencode: (dotted) => [`.opencode/commands/${dotted}.md`, `.opencode/command/${dotted}.md`],
  "cursor-agent": (dotted, hyphened) => [`.cursor/skills/${hyphened}/SKILL.md`, `.cursor/commands/${dotted}.md`],
};

/** The folders that hold commands, for those who must copy a project's rules. */
export const COMMAND_FOLDERS: readonly string[] = [
  ...new Set(Object.values(LAYOUTS).flatMap((paths) => paths("*", "*").map((path) => path.replace(/\/\*.*/, "")))),
];

const FRONT_MATTER = /^---\r?\n[\s\S]*?\r?\n---\r?\n/;
const ARGUMENTS = /\$ARGUMENTS|\{\{args\}\}/g;

export function isSpecKitCommand(name: string): boolean {
  return name.startsWith("speckit");
}

/** The installed command's instructions with its arguments filled in, or undefined when it is not installed. */
export function expandCommand(
  files: ProjectFiles,
  command: string,
  args: string,
  agent: string,
  trim = (text: string): string => text,
): string | undefined {
  const name = command.trim().replace(/^\//, "");
  if (!/^\w[\w.-]*$/.test(name)) return undefined;
  const names = isSpecKitCommand(name) ? [name] : [name, `speckit.${name}`];
  const layouts = [...(LAYOUTS[agent] ? [LAYOUTS[agent]] : []), ...Object.values(LAYOUTS)];
  const paths = names.flatMap((dotted) => layouts.flatMap((layout) => layout(dotted, dotted.replaceAll(".", "-"))));
  for (const path of paths) {
    const text = files.read(path);
    if (text === undefined) continue;
    const body = trim(path.endsWith(".toml") ? promptIn(path, text) : text.replace(FRONT_MATTER, ""));
    if (body.search(ARGUMENTS) < 0) return args === "" ? body : `${body}\n\n## User input\n\n${args}`;
    // Spec Kit's prose also mentions `$ARGUMENTS` in backticks, where a whole issue would garble the sentence.
    return body.replace(ARGUMENTS, (token, at: number) => (body[at - 1] === "`" && args.includes("\n") ? token : args));
  }
  return undefined;
}

function promptIn(path: string, text: string): string {
  try {
    return String(parseToml(text).prompt ?? "");
  } catch (error) {
    const next = "Fix the file, or install the command again with Spec Kit.";
    throw new ProblemError({
      code: "command.invalid",
      message: `${path} is not valid TOML.`,
      next,
      detail: String(error),
    });
  }
}

export function missingCommand(files: ProjectFiles, command: string, agent: string): ProblemError {
  const integration = agent in LAYOUTS ? agent : "claude";
  if (files.list(".specify").some((name) => name !== "workflows")) {
    return new ProblemError({
      code: "command.missing",
      message: `The command "${command}" is not installed in this project.`,
      next: "Add the Spec Kit extension that provides it with `specify extension add`, and commit its files.",
    });
  }
  return new ProblemError({
    code: "speckit.missing",
    message: `The command "${command}" needs Spec Kit, which is not installed in this project.`,
    next: `Run \`uvx --from git+https://github.com/github/spec-kit.git specify init --here --integration ${integration}\` in the project, and commit its files to the default branch.`,
  });
}
