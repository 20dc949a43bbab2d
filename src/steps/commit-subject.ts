import { posix } from "node:path";

const MAX_SUBJECT_CHARACTERS = 72;
const MAX_TITLE_CHARACTERS = 60;

export interface SubjectParts {
  /** The step's name. */
  step: string;
  /** The line that the agent gave. */
  said?: string;
  /** A fan-out item's own title. */
  title?: string;
  paths: readonly string[];
}

/** The agent's own line if it gave a usable one. Otherwise the step's name, with its item or its files. */
export function buildCommitSubject({ step, said = "", title = "", paths }: SubjectParts): string {
  const own = toPlainLine(said).replace(/\.$/, "");
  if (/\p{L}/u.test(own)) return shorten(own, MAX_SUBJECT_CHARACTERS);
  const name = step.replace(/\s+/g, " ").trim();
  const about = shorten(toPlainLine(title), MAX_TITLE_CHARACTERS) || nameFiles(paths, name.length + 2);
  return about ? `${name}: ${about}` : name;
}

/** One line in which GitHub, git and CI services find nothing to act on. */
function toPlainLine(text: string): string {
  const [line = ""] = text.trim().split(/[\r\n\u2028\u2029]/, 1);
  return (
    line
      .slice(0, 1000)
      .replace(/\s/g, " ")
      .replace(/[\p{C}`*$<>@\\]/gu, "")
      // CI is skipped by words in square brackets.
      .replaceAll("[", "(")
      .replaceAll("]", ")")
      // An issue is named, and so can be closed, by `#1`, `GH-1` or its address.
      .replace(/#+(?=\d)|^[# ]+/g, " ")
      .replace(/(?<=gh)-(?=\d)/gi, " ")
      .replace(/\/(?=(?:issues|pull|discussions)\/\d)/gi, " ")
      // A trailer is a hyphenated word and a colon, and is searched for anywhere in a message.
      .replace(/(?<=\w-\w+)\s*:[\s:]*/g, " - ")
      .replace(/ +/g, " ")
      .trim()
      .replace(/^(fixup|squash|amend)!+/i, "$1")
  );
}

function shorten(line: string, limit: number): string {
  const characters = [...line];
  if (characters.length <= limit) return line;
  const cut = characters.slice(0, limit - 1).join("");
  const wordEnd = cut.lastIndexOf(" ");
  return `${wordEnd > limit / 2 ? cut.slice(0, wordEnd) : cut}…`;
}

/** As many of the files' names as fit in the rest of the subject, and at least one. */
function nameFiles(paths: readonly string[], used: number): string {
  const names = paths.slice(0, 3).map((path) => shorten(toPlainLine(posix.basename(path)), MAX_TITLE_CHARACTERS));
  for (let count = names.length; count > 0; count--) {
    const more = paths.length > count ? ` and ${paths.length - count} more` : "";
    const list = names.slice(0, count).join(", ") + more;
    if (count === 1 || used + list.length <= MAX_SUBJECT_CHARACTERS) return list;
  }
  return "";
}
