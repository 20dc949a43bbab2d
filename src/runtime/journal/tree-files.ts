import type { Snapshot } from "../git/repository.js";
import type { Files } from "./files.js";

/** A commit's files with changes on top, held in memory until they are committed. */
export class TreeFiles implements Files {
  private readonly texts = new Map<string, string>();
  private readonly bytes = new Map<string, Buffer | undefined>();
  private readonly dirty = new Set<string>();

  constructor(
    private readonly base: Snapshot | undefined,
    /** Applied to all text on its way in, since anyone who can read the repository can read these files. */
    private readonly mask: (text: string) => string,
  ) {}

  get changed(): boolean {
    return this.dirty.size > 0;
  }

  read(name: string): string | undefined {
    const text = this.texts.get(name) ?? this.readBytes(name)?.toString();
    if (text !== undefined) this.texts.set(name, text);
    return text;
  }

  write(name: string, text: string): void {
    this.texts.set(name, this.mask(text));
    this.bytes.delete(name);
    this.dirty.add(name);
  }

  append(name: string, text: string): void {
    this.texts.set(name, (this.read(name) ?? "") + this.mask(text));
    this.dirty.add(name);
  }

  readBytes(name: string): Buffer | undefined {
    const text = this.texts.get(name);
    if (text !== undefined) return Buffer.from(text);
    if (!this.bytes.has(name) && this.base?.names.has(name)) this.bytes.set(name, this.base.read(name));
    return this.bytes.get(name);
  }

  /** Undefined deletes the file. */
  writeBytes(name: string, content: Buffer | undefined): void {
    // Latin-1 maps each byte to one character and back, so masking leaves binary files whole.
    const masked = content && Buffer.from(this.mask(content.toString("latin1")), "latin1");
    const before = this.readBytes(name);
    if (masked && before ? masked.equals(before) : masked === before) return;
    this.bytes.set(name, masked);
    this.texts.delete(name);
    this.dirty.add(name);
  }

  namesUnder(folder: string): string[] {
    const all = new Set([...(this.base?.names ?? []), ...this.bytes.keys(), ...this.texts.keys()]);
    return [...all].filter((name) => name.startsWith(`${folder}/`) && this.readBytes(name) !== undefined);
  }

  /** The changes as they stand. If they cannot be saved, `giveBack` marks them as changes again. */
  take(): { files: Map<string, Buffer | undefined>; giveBack(): void } {
    const files = new Map([...this.dirty].map((name) => [name, this.readBytes(name)]));
    this.dirty.clear();
    const giveBack = (): void => {
      for (const name of files.keys()) this.dirty.add(name);
    };
    return { files, giveBack };
  }
}
