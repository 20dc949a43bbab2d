import { randomBytes, randomUUID } from "node:crypto";
import type { Repository } from "../model/repository.js";
import type { ApiRequest, ApiResponse } from "./http.js";
import type { Hub } from "./hub.js";

export const UPLOAD_PATH = /^\/(user-attachments|storage)\//;

const MEDIA = /\.(png|jpe?g|gif|webp|svg|mp4|mov|webm)$/i;
const SIGNED_MS = 5 * 60_000;

interface Upload {
  repo: Repository;
  bytes: Buffer;
  /** Its name in the storage. */
  stored: string;
  /** Where its address leads instead of the storage. */
  redirect?: string;
}

/**
 * The files that people drop into a comment. GitHub has no API for that. In a private repository their addresses want a
 * browser's session, and no token will do; only a post's HTML has signed addresses, and only for pictures and videos.
 */
export class Uploads {
  /** Every request for a file, with the credential that it came with. */
  readonly requests: { path: string; authorization?: string }[] = [];
  readonly #byPath = new Map<string, Upload>();
  readonly #signatures = new Map<string, { upload: Upload; expiresAt: number }>();

  constructor(private readonly hub: Hub) {}

  /** Returns the file's address, and the Markdown that GitHub's editor would insert. */
  add(
    repo: Repository,
    name: string,
    bytes: Buffer,
    { alt = "Image", redirect = undefined as string | undefined } = {},
  ) {
    const isMedia = MEDIA.test(name);
    const id = isMedia ? randomUUID() : this.hub.nextId();
    const path = `/user-attachments/${isMedia ? `assets/${id}` : `files/${id}/${name.replace(/[^\w.-]+/g, ".")}`}`;
    this.#byPath.set(path, {
      repo,
      bytes,
      redirect,
      stored: `${this.hub.nextId()}-${id}${MEDIA.exec(name)?.[0] ?? ""}`,
    });
    const address = `${this.hub.url}${path}`;
    return {
      address,
      markdown: isMedia ? `<img width="600" alt="${alt}" src="${address}" />` : `[${name}](${address})`,
    };
  }

  /** As much of `body_html` as tells where the pictures are. */
  render(repo: Repository, body: string | null): string {
    const shown = [...this.#byPath].filter(
      ([path, upload]) => upload.repo === repo && path.includes("/assets/") && body?.includes(path),
    );
    return shown.map(([, upload]) => `<p><img src="${this.#sign(upload).replaceAll("&", "&amp;")}"></p>`).join("\n");
  }

  serve({ headers }: ApiRequest, url: URL): ApiResponse {
    this.requests.push({ path: url.pathname, authorization: headers.authorization });
    const signed = this.#signatures.get(url.searchParams.get("jwt") ?? "");
    if (signed && signed.expiresAt > this.hub.now() && url.pathname === `/storage/${signed.upload.stored}`)
      return { status: 200, headers: {}, body: signed.upload.bytes };
    const upload = this.#byPath.get(url.pathname);
    // The playground's page has no log-in, so any browser counts as having a session.
    const mayRead = upload && (!upload.repo.settings.private || "sec-fetch-dest" in headers);
    if (!mayRead) return { status: 404, headers: {}, body: "Not Found" };
    return { status: 302, headers: { location: upload.redirect ?? this.#sign(upload) } };
  }

  #sign(upload: Upload): string {
    const jwt = randomBytes(16).toString("hex");
    this.#signatures.set(jwt, { upload, expiresAt: this.hub.now() + SIGNED_MS });
    return `${this.hub.url}/storage/${upload.stored}?v=1&jwt=${jwt}`;
  }
}
