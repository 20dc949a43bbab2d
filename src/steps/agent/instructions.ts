import { posix } from "node:path";
import type { Config } from "../../config/config.js";
import type { Snapshot } from "../../runtime/git/repository.js";
import { checkFileSize, decodeText } from "../../runtime/journal/folder-project.js";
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

/** `@path`, without the punctuation of the sentence around it. */
const IMPORT = /(?<=^|\s)@([\w./-]*\w)/g;

/**
 * The instruction files at the top and in the run's package, with the files that they import or link to. Claude Code
 * and Gemini CLI would follow an import in a prompt to the work branch's copy, so each becomes a plain name.
 */
export function readInstructions(files: Snapshot, config: Config, promptFiles: PromptFiles): string {
  const root = config.package === undefined ? undefined : config.packages[config.package]?.root;
  const paths = new Set(
    [".", root ?? "."].flatMap((folder) => INSTRUCTION_FILES.map((name) => posix.join(folder, name))),
  );
  const sections = new Map<string, string>();
  for (const path of paths) {
    if (!files.names.has(path)) continue;
    const bytes = files.read(path);
    checkFileSize(path, bytes.length);
    const text = decodeText(path, bytes).trim();
    const follow = (name: string): string | undefined => {
      const target = posix.join(path, "..", name);
      if (!files.names.has(target)) return undefined;
      paths.add(target);
      return target;
    };
    // Git stores a symbolic link as a file that holds its target.
    if (text === "" || follow(text) || sections.has(text)) continue;
    const named = text.replace(IMPORT, (word, name: string) => follow(name) ?? (name.endsWith(".md") ? name : word));
    sections.set(text, `<file path="${path}">\n${named}\n</file>`);
  }
  if (sections.size === 0) return "";
  const section = ["# The project's instructions", ...sections.values()].join("\n\n");
  return promptFiles.boundSection(section, { limit: MAX_CHARACTERS });
}
