import { type LookupAddress, lookup } from "node:dns";
import { createServer, type IncomingMessage, request, type Server } from "node:http";
import { BlockList, connect, isIP, type LookupFunction } from "node:net";
import type { Duplex } from "node:stream";
import picomatch from "picomatch";

const MAX_REPORTED_HOSTS = 20;

/** This machine, and the cloud's metadata service. */
const LOCAL = new BlockList();
LOCAL.addSubnet("0.0.0.0", 8);
LOCAL.addSubnet("127.0.0.0", 8);
LOCAL.addSubnet("169.254.0.0", 16);
LOCAL.addSubnet("::", 127, "ipv6");
LOCAL.addSubnet("fe80::", 10, "ipv6");

const isLocal = (address: string): boolean => LOCAL.check(address, isIP(address) === 6 ? "ipv6" : "ipv4");

/** A wildcard covers names that anyone may register, so it must not lead back to this machine. */
const lookUpRemote: LookupFunction = (name, options, done) =>
  lookup(name, { ...options, all: true }, (error, found: LookupAddress[]) => {
    const [first, ...rest] = error ? [] : found.filter(({ address }) => !isLocal(address));
    if (!first) done(error ?? new Error(`${name} is an address of this machine`), "");
    else if (options.all) done(null, [first, ...rest]);
    else done(null, first.address, first.family);
  });

interface Target {
  host: string;
  port: number;
  lookup?: LookupFunction;
}

/** An HTTP proxy, not yet listening, to the hosts that `patterns` lists: `name`, `*.name`, either with `:port`. */
export function createEgress(patterns: readonly string[], blocked: Set<string>): Server {
  const listed = patterns.map((pattern) => pattern.trim().toLowerCase()).filter(Boolean);
  const matches = picomatch(listed.filter((pattern) => pattern.includes("*")));

  const admit = (url: URL | undefined, defaultPort: number): Target | undefined => {
    if (!url) return undefined;
    const name = url.hostname.replace(/\.$/, "");
    const target = { host: name.replace(/^\[|\]$/g, ""), port: Number(url.port || defaultPort) };
    const spellings = [name, `${name}:${target.port}`];
    if (spellings.some((one) => listed.includes(one))) return target;
    const local = isIP(target.host) !== 0 && isLocal(target.host);
    if (!local && spellings.some((one) => matches(one))) return { ...target, lookup: lookUpRemote };
    if (blocked.size < MAX_REPORTED_HOSTS && /^[\w.:[\]-]{1,253}$/.test(name)) blocked.add(name);
    return undefined;
  };
  const refusal = (url: URL | undefined): string =>
    `Towpath's sandbox blocked ${url?.hostname ?? "this request"}. List it under network.hosts in .github/towpath.yml.\n`;

  const server = createServer({ requestTimeout: 0 }, (asked, answer) => {
    const url = asked.url?.startsWith("http://") ? parse(asked.url) : undefined;
    const target = admit(url, 80);
    if (!url || !target) return void answer.writeHead(403).end(refusal(url));
    const { "proxy-connection": _, ...headers } = asked.headers;
    const onward = request(
      {
        ...target,
        path: url.pathname + url.search,
        method: asked.method,
        headers: { ...headers, host: url.host },
        agent: false,
      },
      (reply) => {
        // Node.js reads any three digits as a status, and throws on writing some of them.
        if ((reply.statusCode ?? 0) < 100) return void answer.destroy();
        reply.on("error", () => answer.destroy()).pipe(answer.writeHead(reply.statusCode ?? 502, reply.rawHeaders));
      },
    );
    onward.on("error", (error) => (answer.headersSent ? answer.destroy() : answer.writeHead(502).end(error.message)));
    answer.on("close", () => onward.destroy());
    asked.pipe(onward);
  });

  return server.on("connect", (asked: IncomingMessage, near: Duplex, head: Buffer) => {
    near.on("error", () => {});
    const url = parse(`https://${asked.url}`);
    const target = admit(url, 443);
    if (!target) return void near.end(`HTTP/1.1 403 Blocked by Towpath\r\nConnection: close\r\n\r\n${refusal(url)}`);
    const far = connect({ ...target, allowHalfOpen: true });
    const unreachable = (): void => void near.end("HTTP/1.1 502 Bad Gateway\r\n\r\n");
    const abandon = (): void => void far.destroy();
    near.once("close", abandon);
    far.once("error", unreachable).once("connect", () => {
      near.off("close", abandon);
      far.off("error", unreachable).write(head);
      near.write("HTTP/1.1 200 Connection Established\r\n\r\n");
      splice(near, far);
    });
  });
}

export function splice(near: Duplex, far: Duplex): void {
  // After an orderly end in both directions, `far` may still have data to send, and closes by itself.
  near.on("error", () => {}).on("close", () => (near.readableEnded && far.readableEnded) || far.destroy());
  far.on("error", () => near.destroy());
  near.pipe(far).pipe(near);
}

function parse(text: string): URL | undefined {
  return URL.canParse(text) ? new URL(text) : undefined;
}
