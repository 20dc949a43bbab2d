import { posix } from "node:path";
import type { Config } from "../../config/config.js";
import type { Snapshot } from "../../runtime/git/repository.js";
import { joinInstructionFiles } from "./instruction-files.js";
import { describeKnowledge } from "./knowledge.js";
import type { PromptFiles } from "./prompt-files.js";

/** Every line may be a rule, so this is about as much as Codex itself reads of such files. */
const MAX_CHARACTERS = 32_000;

const INSTRUCTION_FILES = [
  "AGENTS.md",
  "CLAUDE.md",
  ".claude/CLAUDE.md",
  "GEMINI.md",
  ".github/copilot-instructions.md",
];

/** The instruction files at the top and in the run's package, and a list of what else the project has for agents. */
export async function readInstructions(files: Snapshot, config: Config, promptFiles: PromptFiles): Promise<string> {
  const root = config.package === undefined ? undefined : config.packages[config.package]?.root;
  const paths = new Set(
    [".", root ?? "."].flatMap((folder) => INSTRUCTION_FILES.map((name) => posix.join(folder, name))),
  );
  const text = joinInstructionFiles(files, paths);
  const sections = [
    text && promptFiles.boundSection(`# The project's instructions\n\n${text}`, { limit: MAX_CHARACTERS }),
    promptFiles.boundSection(await describeKnowledge(files, paths, promptFiles)),
  ];
  return sections.filter(Boolean).join("\n\n");
}
