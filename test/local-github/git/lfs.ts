import { createHash, randomUUID } from "node:crypto";
import { type ApiRequest, type ApiResponse, jsonResponse } from "../core/http.js";
import type { Hub } from "../core/hub.js";
import type { HostedRepository } from "../hosted-repository.js";
import { denial } from "./smart-http.js";

export const LFS_PATH = /^\/([^/]+\/[^/]+?)(?:\.git)?\/info\/lfs\/objects\/batch$|^\/lfs-storage\/([\w-]+)$/;

interface LfsObject {
  oid: string;
  size: number;
}

const reply = (status: number, body: unknown): ApiResponse =>
  jsonResponse(status, body, { "content-type": "application/vnd.git-lfs+json" });

/**
 * The batch API and basic transfers: https://github.com/git-lfs/git-lfs/blob/main/docs/api/batch.md
 * As on GitHub, content moves through signed addresses outside the repository's, which take no token.
 */
export class LfsServer {
  readonly #signed = new Map<string, { repo: HostedRepository; oid: string; method: string }>();
  readonly #hub: Hub;

  constructor(hub: Hub) {
    this.#hub = hub;
  }

  serve(request: ApiRequest, url: URL, body: Buffer): Promise<ApiResponse> {
    const [, name, signature = ""] = LFS_PATH.exec(url.pathname) ?? [];
    const details = { kind: "lfs", method: request.method, path: url.pathname, query: url.search } as const;
    return this.#hub.receive(this.#hub.authenticate(request.headers.authorization), details, () =>
      name ? this.#answerBatch(name, request, body) : this.#transfer(signature, request, body),
    );
  }

  #answerBatch(name: string, { headers }: ApiRequest, body: Buffer): ApiResponse {
    const { operation, objects } = JSON.parse(String(body)) as { operation: string; objects: LfsObject[] };
    const repo = this.#hub.repository(name) as HostedRepository;
    const actor = this.#hub.authenticate(headers.authorization);
    if (!actor) return reply(401, { message: "Bad credentials" });
    const denied = denial(repo, actor, operation === "upload");
    if (denied) return reply(denied.status, { message: String(denied.body).trim() });
    if (repo.settings.lfsOverBudget) return reply(403, { message: "This repository exceeded its LFS budget." });
    const describe = ({ oid, size }: LfsObject): object => {
      const isStored = repo.lfsObjects.has(oid);
      if (operation === "upload" && isStored) return { oid, size };
      if (operation === "download" && !isStored)
        return { oid, size, error: { code: 404, message: "Object does not exist on the server" } };
      const signature = randomUUID();
      this.#signed.set(signature, { repo, oid, method: operation === "upload" ? "PUT" : "GET" });
      const href = `${this.#hub.url}/lfs-storage/${signature}`;
      return { oid, size, authenticated: true, actions: { [operation]: { href } } };
    };
    return reply(200, { transfer: "basic", objects: objects.map(describe) });
  }

  #transfer(signature: string, { method, headers }: ApiRequest, body: Buffer): ApiResponse {
    const signed = this.#signed.get(signature);
    if (signed?.method !== method || headers.authorization) return reply(403, { message: "Access denied" });
    const { repo, oid } = signed;
    if (method === "GET") return { status: 200, headers: {}, body: repo.lfsObjects.get(oid) };
    if (createHash("sha256").update(body).digest("hex") !== oid) return reply(400, { message: "Wrong checksum" });
    repo.lfsObjects.set(oid, body);
    return { status: 200, headers: {} };
  }
}
