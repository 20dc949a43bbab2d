/** As in `git@github.com:owner/name.git`. */
const SCP_LIKE = /^(?:[^@/:]+@)?([^@/:]{2,}):(?!\/\/)\/?(.+)$/;

/**
 * The HTTP address of a URL in `.gitmodules`, since a job has no SSH key. Undefined for a path or a protocol that has
 * none. `parent` is the address of the repository that declares it, and `server` is this GitHub's.
 */
export function resolveSubmoduleUrl(declared: string, parent: string, server: URL): URL | undefined {
  const isRelative = /^\.\.?\//.test(declared);
  if (declared.includes("::")) return undefined;
  const text = isRelative ? declared : declared.replace(SCP_LIKE, "ssh://$1/$2");
  const base = isRelative ? `${parent}/` : undefined;
  if (!URL.canParse(text, base)) return undefined;
  const url = new URL(text, base);
  const isHttp = /^https?:$/.test(url.protocol);
  if (!isHttp && !/^(ssh|git|git\+ssh):$/.test(url.protocol)) return undefined;
  const hostname = url.hostname.toLowerCase();
  const isHere = isHttp ? url.host === server.host : [server.hostname, `ssh.${server.hostname}`].includes(hostname);
  const address = isHere ? server.origin : isHttp ? url.href : `https://${hostname}`;
  if (!URL.canParse(address) || !hostname) return undefined;
  const resolved = new URL(address);
  resolved.pathname = url.pathname.replace(/\/+$/, "");
  return resolved;
}
