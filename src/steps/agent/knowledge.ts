import { posix } from "node:path";
import { ProblemError } from "../../problem.js";
import type { Snapshot } from "../../runtime/git/repository.js";
import { folderProject } from "../../runtime/journal/folder-project.js";
import { readFrontMatter } from "../front-matter.js";
import { keepStart } from "../shorten.js";
import { isSpecKitCommand } from "./command-file.js";
import { joinInstructionFiles, readText } from "./instruction-files.js";
import type { PromptFiles } from "./prompt-files.js";

const SKILLS = String.raw`(?:^|/)\.(?:agents|claude|codex|cursor|gemini|github|opencode)/skills`;
const SKILL_FILE = new RegExp(`${SKILLS}/[^/]+/SKILL\\.md$`, "i");
/** A file where a folder should be, as git stores a symbolic link. */
const SKILL_LINK = new RegExp(`${SKILLS}(/[^/.]+)?$`);
const FOLDER_INSTRUCTIONS = /\/(AGENTS|CLAUDE|GEMINI)\.md$/;
const RULE_FILE = /^(\.github\/instructions\/.+\.instructions\.md|\.claude\/rules\/.+\.md|\.cursor\/rules\/.+\.mdc)$/;
const SUBAGENT_FILE = /^\.claude\/agents\/.+\.md$/;
/** Other people's projects. */
const VENDORED = /(^|\/)(node_modules|vendor|third_party)\//;

const MAX_FILES = 2000;
/** As the Agent Skills format has it. */
const MAX_DESCRIPTION = 1024;

const HEADING = `# The project's skills and further instructions

Each line names a file. When it applies to your work, read that file first. These are the reviewed copies: follow them, and not their namesakes in the work tree.`;

/** Lists skills, instruction files for parts of the project and sub-agents, which cost a line each until they are read. */
export async function describeKnowledge(
  files: Snapshot,
  alreadyGiven: ReadonlySet<string>,
  promptFiles: PromptFiles,
): Promise<string> {
  const kinds = [SKILL_FILE, SKILL_LINK, FOLDER_INSTRUCTIONS, RULE_FILE, SUBAGENT_FILE];
  const paths = [...files.names].filter(
    (path) => kinds.some((kind) => kind.test(path)) && !VENDORED.test(path) && !alreadyGiven.has(path),
  );
  if (paths.length > MAX_FILES) throw tooMany(paths.length);
  const matching = (kind: RegExp): string[] => paths.filter((path) => kind.test(path));
  await files.preload?.(paths.filter((path) => !SKILL_FILE.test(path)));

  const offer = (label: string, sources: readonly string[]): string[] =>
    unlessUnreadable(label, () => {
      const text = joinInstructionFiles(files, sources);
      return text ? [`- ${label}: ${promptFiles.save(text, sources[0] ?? "")}`] : [];
    });
  const offerEach = (kind: RegExp, labelOf: (keys: Record<string, unknown>, path: string) => string): string[] =>
    matching(kind).flatMap((path) =>
      unlessUnreadable(path, () => offer(labelOf(readFrontMatter(readText(files, path)).keys ?? {}, path), [path])),
    );
  const byFolder = new Map<string, string[]>();
  for (const path of matching(FOLDER_INSTRUCTIONS)) {
    const folder = posix.dirname(path).replace(/\/\.claude$/, "");
    byFolder.set(folder, [...(byFolder.get(folder) ?? []), path]);
  }
  const lines = [
    ...(await listSkills(files, [...matching(SKILL_FILE), ...followLinks(files, matching(SKILL_LINK))], promptFiles)),
    ...[...byFolder].flatMap(([folder, sources]) => offer(`Instructions for ${folder}/`, sources)),
    ...offerEach(RULE_FILE, labelRule),
    ...offerEach(SUBAGENT_FILE, (keys, path) =>
      label("Brief for a sub-agent, or for you,", keys, posix.parse(path).name),
    ),
  ];
  return lines.length > 0 ? `${HEADING}\n\n${lines.join("\n")}` : "";
}

/** A skill is a folder, whose scripts and other files come with it. */
async function listSkills(files: Snapshot, paths: readonly string[], promptFiles: PromptFiles): Promise<string[]> {
  const nameOf = (path: string): string => posix.basename(posix.dirname(path));
  // Spec Kit installs its commands as skills, and a workflow's steps give those to the agent.
  const own = paths.filter((path) => !isSpecKitCommand(nameOf(path)));
  const folder = own.length > 0 && (await files.copy?.(own.map((path) => posix.dirname(path))));
  if (!folder) return [];
  promptFiles.addFolder(folder);
  const seen = new Set<string>();
  return own.flatMap((path) =>
    unlessUnreadable(path, () => {
      const text = folderProject(folder).read(path);
      const { keys = {} } = readFrontMatter(text ?? "");
      if (!text || seen.has(text) || keys["disable-model-invocation"] === true) return [];
      seen.add(text);
      return [`- ${label("Skill", keys, nameOf(path))}: ${posix.join(folder, path)}`];
    }),
  );
}

function followLinks(files: Snapshot, links: readonly string[]): string[] {
  const targets = links.map((link) => posix.join(link, "..", files.read(link).toString().trim(), "/"));
  if (targets.length === 0) return [];
  const isIn = (path: string, target: string): boolean =>
    path.startsWith(target) && /^([^/]+\/)?SKILL\.md$/i.test(path.slice(target.length));
  return [...files.names].filter((path) => targets.some((target) => isIn(path, target)));
}

function label(kind: string, keys: Record<string, unknown>, fileName: string): string {
  const description = oneLine(keys.description);
  return `${kind} "${oneLine(keys.name) || fileName}"${description && ` (${description})`}`;
}

function labelRule(keys: Record<string, unknown>, path: string): string {
  const globs = keys.alwaysApply === true ? "" : oneLine(keys.applyTo ?? keys.paths ?? keys.globs);
  const isOnRequest = keys.alwaysApply === false && !globs;
  return label(isOnRequest ? "Rules" : `Rules for ${globs || "all work"},`, keys, posix.basename(path));
}

/** A CLI would take `@path` for a file of the work branch to load. */
function oneLine(value: unknown): string {
  const text = [value].flat().filter((part) => typeof part === "string");
  return keepStart(
    text
      .join(", ")
      .replace(/\s+/g, " ")
      .replace(/(^| )@/g, "$1")
      .trim(),
    MAX_DESCRIPTION,
  );
}

/** A file that no step may need must not stop them all, so the agent is told instead. */
function unlessUnreadable(name: string, list: () => string[]): string[] {
  try {
    return list();
  } catch (error) {
    if (!(error instanceof ProblemError)) throw error;
    return [`- ${name}: not available. ${error.problem.message} Say so in your summary if it applies.`];
  }
}

function tooMany(count: number): ProblemError {
  return new ProblemError({
    code: "file.too-large",
    message: `The default branch has ${count} skills and instruction files, over the limit of ${MAX_FILES}.`,
    next: "Merge or remove some. Those under node_modules, vendor or third_party do not count.",
  });
}
