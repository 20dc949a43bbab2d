import { mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import { decodeText } from "../../runtime/journal/folder-project.js";
import { ifRefused } from "../client/api.js";
import type { ThreadServices } from "../services.js";
import type { AttachmentFault } from "../thread/events.js";
import { type AttachmentLink, findAttachmentLinks, findSignedAddress, mayBeSigned } from "./attachment-addresses.js";
import { download } from "./download.js";

const MAX_ATTACHMENTS = 20;
const SIDE_BY_SIDE = 4;
/** Those that every model's API takes. */
const PICTURES = ["png", "jpg", "gif", "webp"];

/** A text that a writer has vouched for, with the API's path to the post that holds it. */
export interface VouchedText {
  text: string;
  path: string;
}

type Fetched = { file: string } | { fault: AttachmentFault };

/** The folder of files that an agent may read beside its prompt. Each is fetched once in a job. */
export class Attachments {
  private readonly fetched = new Map<string, Fetched>();
  private made?: string;
  private count = 0;

  constructor(
    private readonly services: Pick<ThreadServices, "api" | "url">,
    private readonly scratch: string,
  ) {}

  /** Undefined while there is no file. */
  get folder(): string | undefined {
    return this.made;
  }

  /** Where there are too many, those of the first texts are fetched. */
  async fetchAll(texts: readonly VouchedText[]): Promise<(AttachmentLink & Fetched)[]> {
    const links = new Map<string, AttachmentLink & { paths: Set<string> }>();
    for (const { text, path } of texts) {
      for (const { address, label } of findAttachmentLinks(text, this.services.url)) {
        const { label: earlier, paths = new Set<string>() } = links.get(address) ?? {};
        links.set(address, { address, label: earlier || label, paths: paths.add(path) });
      }
    }
    const pages = new Map<string, Promise<string>>();
    const readHtml = (path: string): Promise<string> => {
      if (!pages.has(path)) pages.set(path, this.readHtml(path));
      return pages.get(path) as Promise<string>;
    };
    const limit = pLimit(SIDE_BY_SIDE);
    return Promise.all(
      [...links.values()].map(async ({ paths, ...link }, index) => {
        if (index >= MAX_ATTACHMENTS) return { ...link, fault: "too-many" as const };
        return { ...link, ...(await limit(() => this.fetchOnce(link.address, paths, readHtml))) };
      }),
    );
  }

  private async fetchOnce(
    address: string,
    paths: Iterable<string>,
    readHtml: (path: string) => Promise<string>,
  ): Promise<Fetched> {
    const known = this.fetched.get(address);
    if (known) return known;
    const { url } = this.services;
    let bytes = await download(new URL(address), url);
    for (const path of mayBeSigned(address) ? paths : []) {
      if (bytes !== "refused") break;
      const signed = findSignedAddress(await readHtml(path), address, url);
      if (signed) bytes = await download(signed, url);
    }
    const result = typeof bytes === "string" ? { fault: bytes } : await this.keep(address, bytes);
    // The next step tries again after an outage.
    if (bytes !== "unreachable") this.fetched.set(address, result);
    return result;
  }

  private async readHtml(path: string): Promise<string> {
    const { octokit, repo } = this.services.api;
    const options = { ...repo, headers: { accept: "application/vnd.github.full+json" } };
    const response = await octokit.request(`GET /repos/{owner}/{repo}/${path}`, options).catch(ifRefused);
    return response?.data.body_html ?? "";
  }

  /** A CLI takes a file's type from its name, and a model's API refuses a picture under the wrong type. */
  private async keep(address: string, bytes: Buffer): Promise<Fetched> {
    const { fileTypeFromBuffer } = await import("file-type");
    const type = await fileTypeFromBuffer(bytes).catch(() => undefined);
    const extension = type?.ext === "apng" ? "png" : type?.ext;
    if (extension && PICTURES.includes(extension)) return { file: this.write(`picture.${extension}`, bytes) };
    const text = extension === "pdf" ? undefined : decodeLoosely(bytes);
    if (text === undefined || text.includes("\0")) return { fault: "not-readable" };
    const name = (address.split("/").at(-1) as string).replace(/[^\w.-]+/g, "-").slice(-80);
    return { file: this.write(`${name.replace(/\.txt$/i, "")}.txt`, text) };
  }

  /** The number also keeps a file from having a name that a CLI would obey, such as AGENTS.md. */
  private write(name: string, content: Buffer | string): string {
    this.made ??= realpathSync(mkdtempSync(join(this.scratch, "attachments-")));
    const file = join(this.made, `${++this.count}-${name}`);
    writeFileSync(file, content);
    return file;
  }
}

/** A log often has a few bytes of another encoding. */
function decodeLoosely(bytes: Buffer): string {
  try {
    return decodeText("", bytes);
  } catch {
    return bytes.toString();
  }
}
