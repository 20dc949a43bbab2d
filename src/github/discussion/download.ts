import type { AttachmentFault } from "../thread/events.js";
import { isStorage } from "./attachment-addresses.js";

const MAX_ATTACHMENT_BYTES = 10 * 2 ** 20;
const TIMEOUT_MS = 30_000;
const MAX_REDIRECTS = 4;

/** Sends no credential at all, and follows a redirect only to GitHub's own storage. `url` is the repository's page. */
export async function download(address: URL, url: string): Promise<Buffer | AttachmentFault> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  let target = address;
  try {
    for (let count = 0; count <= MAX_REDIRECTS && isStorage(target, url); count++) {
      const response = await fetch(target, { redirect: "manual", signal });
      if (response.ok) return await readBody(response);
      await response.body?.cancel();
      if (response.status >= 500 || response.status === 429) return "unreachable";
      const location = response.headers.get("location");
      if (location === null) break;
      target = new URL(location, target);
    }
  } catch {
    return "unreachable";
  }
  return "refused";
}

async function readBody({ body }: Response): Promise<Buffer | AttachmentFault> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    if (size > MAX_ATTACHMENT_BYTES) return "too-large";
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
