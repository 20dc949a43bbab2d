import { matcher } from "../../globs.js";

/**
 * The patterns of an ignore file in a parent folder, written so that they say the same in a subfolder's own repository.
 * `names` leads from the file's folder down to the subfolder.
 */
export function moveIgnorePatterns(text: string, names: readonly string[]): string {
  const lines = text.replace(/^\uFEFF/, "").split(/\r?\n/);
  return lines.flatMap((line) => movePattern(line, names).map((moved) => `${moved}\n`)).join("");
}

function movePattern(line: string, names: readonly string[]): string[] {
  const trimmed = line.trimEnd().endsWith("\\") ? line : line.trimEnd();
  const [, not = "", pattern = "", end = ""] = /^(!?)(.*?)(\/?)$/s.exec(trimmed) ?? [];
  if (line.startsWith("#") || pattern === "") return [];
  // Without a slash, a pattern means the same at any depth.
  if (names.length === 0 || !pattern.includes("/")) return [line];
  const rests = descend(pattern.replace(/^\//, "").split("/"), names);
  return rests.map((rest) => `${not}/${rest.join("/")}${end}`);
}

/** What is left of a pattern after each way in which its start can match these folders. */
function descend(parts: readonly string[], names: readonly string[]): (readonly string[])[] {
  let starts = new Set([0]);
  for (const name of names) {
    const next = new Set<number>();
    // A set's iteration also visits what is added to it meanwhile.
    for (const at of starts) {
      const part = parts[at];
      if (part === "**") {
        starts.add(at + 1);
        next.add(at);
      } else if (part !== undefined && matchesName(part, name)) next.add(at + 1);
    }
    starts = next;
  }
  return [...starts].filter((at) => at < parts.length).map((at) => parts.slice(at));
}

function matchesName(part: string, name: string): boolean {
  // Braces, parentheses and a leading `!` mean nothing in an ignore file.
  return part === name || matcher([part.replace(/[{}()|]|^!/g, "\\$&")])(name);
}
