const UUID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}";
const FILE = "files/\\d+/[\\w%+~-][\\w.%+~-]*";
const UPLOAD = new RegExp(`^/(?:user-attachments/(?:assets/${UUID}|${FILE}))$`, "i");
/** Until 2024, uploads were below the repository. */
const OLDER_UPLOAD = new RegExp(`^/(?:assets/\\d+/${UUID}|${FILE})$`, "i");
const OLDEST_UPLOAD = /^https:\/\/user-images\.githubusercontent\.com\/\d+\/[\w-]+\.\w+$/;
/** Where github.com keeps what was uploaded. */
const STORAGE_HOST =
  /^(?:(?:private-user-images|user-images|objects)\.githubusercontent\.com|github-production-(?:user-asset|repository-file)-\w+\.s3\.amazonaws\.com)$/;
const ADDRESS = /https?:\/\/[^\s<>"'`()[\]]+/g;
const MAX_LABEL_CHARACTERS = 300;

export interface AttachmentLink {
  address: string;
  /** A picture's alt text, or a link's words. */
  label: string;
}

/** The uploads in a text that `visibleText` has made regular. `url` is the repository's page. */
export function findAttachmentLinks(text: string, url: string): AttachmentLink[] {
  return [...text.matchAll(ADDRESS)].flatMap(({ 0: found, index }) => {
    const address = found.replace(/[.,;:!?]$/, "");
    if (!isUpload(address, url)) return [];
    const before = text.slice(Math.max(0, index - MAX_LABEL_CHARACTERS - 3), index);
    const after = text.slice(index + found.length, index + found.length + MAX_LABEL_CHARACTERS + 8);
    const label = /\[([^[\]]*)\]\($/.exec(before)?.[1] ?? /^" alt="([^"]*)"/.exec(after)?.[1] ?? "";
    return { address, label };
  });
}

function isUpload(address: string, url: string): boolean {
  const { origin, hostname } = new URL(url);
  const below = (start: string): string =>
    address.toLowerCase().startsWith(start.toLowerCase()) ? address.slice(start.length) : "";
  if (UPLOAD.test(below(origin)) || OLDER_UPLOAD.test(below(url))) return true;
  return hostname === "github.com" && OLDEST_UPLOAD.test(address);
}

/** Whether GitHub may send a download on to this address. */
export function isStorage(target: URL, url: string): boolean {
  const server = new URL(url);
  if (target.username !== "" || target.password !== "") return false;
  if (isUpload(`${target.origin}${target.pathname}`, url)) return true;
  if (server.hostname === "github.com") return target.protocol === "https:" && STORAGE_HOST.test(target.host);
  // An Enterprise server keeps uploads itself, under a path or a subdomain.
  if (target.origin === server.origin) return target.pathname.startsWith("/storage/");
  return target.protocol === "https:" && target.host.endsWith(`.${server.host}`);
}

/** In a post's HTML, a private picture has an address that needs no log-in for five minutes. Its name holds the same id. */
export function findSignedAddress(html: string, address: string, url: string): URL | undefined {
  const id = new RegExp(UUID, "i").exec(address)?.[0];
  const sources = [...html.matchAll(/\ssrc="([^"]+)"/g)].map(([, source = ""]) => source.replaceAll("&amp;", "&"));
  return sources
    .flatMap((source) => (URL.canParse(source) ? new URL(source) : []))
    .find((target) => id && target.search !== "" && target.pathname.includes(id) && isStorage(target, url));
}

export function mayBeSigned(address: string): boolean {
  return address.includes("/assets/");
}
