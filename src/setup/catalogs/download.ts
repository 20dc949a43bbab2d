import { ProblemError } from "../../problem.js";

const TIMEOUT_MS = 60_000;
const MAX_REDIRECTS = 5;
const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];

export function isUrl(text: string): boolean {
  return /^[a-z][a-z\d+.-]+:\/\//i.test(text);
}

/** Only HTTPS, or HTTP to this machine. */
export function safeUrl(text: string, base?: URL | string): URL {
  const url = URL.canParse(text, base?.toString()) ? new URL(text, base) : undefined;
  if (url?.protocol === "https:" || (url?.protocol === "http:" && LOOPBACK.includes(url.hostname))) return url;
  throw new ProblemError({
    code: "download.unsafe-url",
    message: `"${text}" is not an HTTPS address.`,
    next: "Use https://. Plain HTTP is allowed only for localhost.",
  });
}

export async function download(address: string, maxBytes: number): Promise<Buffer> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  let url = safeUrl(address);
  try {
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const response = await fetch(url, { redirect: "manual", signal });
      if (response.ok) return await readUpTo(response, maxBytes);
      await response.body?.cancel();
      const location = response.status < 400 && response.headers.get("location");
      if (!location) throw new Error(`the server answered ${response.status}`);
      const next = safeUrl(location, url);
      if (url.protocol === "https:" && next.protocol !== "https:") throw new Error("it redirects to plain HTTP");
      url = next;
    }
    throw new Error(`it redirects more than ${MAX_REDIRECTS} times`);
  } catch (error) {
    const { message, cause } = error as Error;
    throw new ProblemError({
      code: "download.failed",
      message: `Could not download ${address}: ${cause instanceof Error ? cause.message : message}`,
      next: "Check the address and your connection.",
    });
  }
}

async function readUpTo(response: Response, maxBytes: number): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of response.body ?? []) {
    bytes += chunk.length;
    if (bytes > maxBytes) throw new Error(`it is over the limit of ${maxBytes / 2 ** 20} MiB`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
