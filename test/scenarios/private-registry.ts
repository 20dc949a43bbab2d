import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

export const TOKEN = "made-up+registry/token=7f3a9c";
/** An address that steps reach through the sandbox's proxy, as they do a real registry. */
export const REGISTRY_HOST = "127.0.0.2";

/** Runs a command in a folder that holds these files, and returns what it prints. */
export function pack(files: Record<string, string>, command: string) {
  const folder = mkdtempSync(join(tmpdir(), "towpath-package-"));
  try {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), text);
    }
    return execFileSync("sh", ["-c", command], { cwd: folder, env: { PATH: process.env.PATH } });
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Serves files. Those under /private/ take the token, as a bearer's, as a password or in the path. */
export async function serveRegistry(host = REGISTRY_HOST) {
  const files = new Map<string, { body: Buffer | string; type: string }>();
  const requests: { path: string; hasToken: boolean }[] = [];
  const server = createServer(({ url = "", headers }, answer) => {
    const address = decodeURIComponent(url);
    const path = address.replace(`/${TOKEN}`, "");
    const [, given = ""] = (headers.authorization ?? "").split(" ");
    const hasToken = [address, given, Buffer.from(given, "base64").toString()].some((text) => text.includes(TOKEN));
    requests.push({ path, hasToken });
    const file = files.get(path);
    if (path.startsWith("/private/") && !hasToken) answer.writeHead(401).end("{}");
    else if (file) answer.writeHead(200, { "content-type": file.type }).end(file.body);
    else answer.writeHead(404).end("{}");
  });
  await once(server.listen(0, host), "listening");
  const { port } = server.address() as AddressInfo;
  const address = `${host}:${port}`;
  const serve = (path: string, body: Buffer | string, type = "application/octet-stream") => {
    files.set(path, { body, type });
    return `http://${address}${path}`;
  };
  return {
    address,
    port,
    requests,
    serve,
    close: () => server.close().closeAllConnections(),
    /** Publishes an npm package that exports its name, and returns its entry for a lock file. A scope makes it private. */
    publish(name: string) {
      const manifest = { name, version: "1.0.0" };
      const sources = {
        "package/package.json": JSON.stringify(manifest),
        "package/index.js": `module.exports = "${name}";`,
      };
      const archive = pack(sources, "tar -cz package");
      const path = `/${name.startsWith("@") ? "private" : "public"}/${name}`;
      const tarball = serve(`${path}/-/${name.split("/").at(-1)}-1.0.0.tgz`, archive);
      const integrity = `sha512-${createHash("sha512").update(archive).digest("base64")}`;
      const versions = { "1.0.0": { ...manifest, dist: { tarball, integrity } } };
      const time = { "1.0.0": "2020-01-01T00:00:00.000Z" };
      serve(path, JSON.stringify({ name, "dist-tags": { latest: "1.0.0" }, versions, time }), "application/json");
      return { version: "1.0.0", resolved: tarball, integrity };
    },
  };
}

export type Registry = Awaited<ReturnType<typeof serveRegistry>>;

/** The lines of an .npmrc that name both registries. */
export function npmSettings({ address }: Registry, token: string) {
  return [
    `registry=http://${address}/public/`,
    `@acme:registry=http://${address}/private/`,
    `//${address}/private/:_authToken=${token}`,
  ].join("\n");
}
