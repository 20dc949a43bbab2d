import { createHash } from "node:crypto";
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "../../runtime/process/scratch-folder.js";
import { makeAsciiSlug } from "../../slug.js";
import { shortenMiddle } from "../shorten.js";

const MAX_CHARACTERS = 16_000;
/** A shorter text costs less than a pointer to it. */
const MIN_CHARACTERS = 500;
/** The CLIs' tools for reading cut a line at 2,000 characters, and a read-only agent may have no other. */
const MAX_LINE = 1900;
const LINE_PART = new RegExp(`.{1,${MAX_LINE - 1}}(?: |$)|.{1,${MAX_LINE}}`, "gsu");

export interface Bound {
  /** The most characters that a prompt shows whole. */
  limit?: number;
  /** Stands for a longer text, which the agent then reads as it needs. Without it, it is told to read what was cut. */
  digest?(text: string): string;
}

interface Part extends Bound {
  name: string;
}

export interface PromptPlace {
  /** A private folder that programs can be shown. Without it, the system's temporary folder is used. */
  scratch?: string;
  mask(text: string): string;
}

/**
 * Keeps an agent's prompts short. A prompt is built whole, with each source of unknown length passed through `bound`.
 * `shorten` then puts the long ones in files, which lie outside the work tree and last until `remove`.
 */
export class PromptFiles {
  private readonly parts = new Map<string, Part>();
  private readonly saved = new Map<string, string>();
  private readonly otherFolders: string[] = [];
  private folder?: string;

  constructor(private readonly place: PromptPlace) {}

  /** Those that the agent must be allowed to read. */
  get folders(): string[] {
    return this.folder === undefined ? this.otherFolders : [...this.otherFolders, this.folder];
  }

  /** For a session to keep, so that its next prompt need not repeat these texts. */
  get fingerprints(): string[] {
    return [...this.parts.keys()].map(fingerprint);
  }

  addFolder(folder: string | undefined): void {
    if (folder !== undefined) this.otherFolders.push(folder);
  }

  /** Returns the text, which must go into the prompt unchanged. */
  bound(text: string, name: string, bound: Bound = {}): string {
    const trimmed = text.trim();
    if (trimmed.length > MIN_CHARACTERS && !this.parts.has(trimmed)) this.parts.set(trimmed, { name, ...bound });
    return text;
  }

  /** For a text that begins with a heading, which names it and always stays. */
  boundSection(section: string, bound?: Bound): string {
    const [heading = ""] = section.split("\n", 1);
    this.bound(section.slice(heading.length), heading, bound);
    return section;
  }

  /** The prompt as it is sent. `given` has the fingerprints of the texts that the session had in its last turn. */
  shorten(prompt: string, given: readonly string[] = []): string {
    // One text may hold another.
    const longestFirst = [...this.parts].sort(([one], [other]) => other.length - one.length);
    return longestFirst.reduce(
      (rest, [text, part]) => rest.replaceAll(text, () => this.show(text, part, given)),
      prompt,
    );
  }

  /** Returns the file's path. Its number also keeps it from having a name that a CLI would obey. */
  save(text: string, name: string): string {
    const known = this.saved.get(text);
    if (known) return known;
    const { scratch } = this.place;
    this.folder ??= realpathSync(scratch ? mkdtempSync(join(scratch, "prompt-")) : scratchFolder("prompt"));
    const file = join(this.folder, `${this.saved.size + 1}-${makeAsciiSlug(name)}.txt`);
    writeFileSync(file, `${this.makeReadable(text)}\n`);
    this.saved.set(text, file);
    return file;
  }

  remove(): void {
    if (this.folder !== undefined) rmSync(this.folder, { recursive: true, force: true });
  }

  private show(text: string, { name, limit = MAX_CHARACTERS, digest }: Part, given: readonly string[]): string {
    if (given.includes(fingerprint(text)))
      return `[The same as in your last turn. If you no longer have it, read ${this.save(text, name)}]`;
    if (text.length <= limit) return text;
    const [file, readable] = [this.save(text, name), this.makeReadable(text)];
    if (digest) return `[This is a digest. The whole text is in ${file}]\n${digest(readable)}`;
    return shortenMiddle(readable, limit, (lines) => `Too long to show in full. Read lines ${lines} of ${file}`);
  }

  /** Secrets are masked first, since half of one would not be found. A NUL would make the file count as binary. */
  private makeReadable(text: string): string {
    const wrap = (line: string): string[] => (line.length > MAX_LINE ? (line.match(LINE_PART) ?? []) : [line]);
    return this.place.mask(text).replaceAll("\0", "␀").split("\n").flatMap(wrap).join("\n");
  }
}

function fingerprint(text: string): string {
  return createHash("sha256").update(text).digest("base64url").slice(0, 12);
}
