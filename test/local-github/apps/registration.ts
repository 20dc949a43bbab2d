import { createHmac, type KeyPairKeyObjectResult, randomBytes, randomUUID } from "node:crypto";
import { request } from "node:http";
import type { Hub } from "../core/hub.js";
import { nodeId } from "../json/accounts.js";
import type { Repository } from "../model/repository.js";
import type { App, GitHubEvent, Permissions } from "../model/types.js";
import { keyPair, verifiedClaims } from "./jwt.js";

/** The keys of an App manifest that have an effect here. */
export interface Manifest {
  name: string;
  hook_attributes: { url: string };
  default_events: string[];
  default_permissions: Permissions;
}

export interface Delivery {
  id: number;
  guid: string;
  event: string;
  action: string | null;
  repo: Repository;
  body: string;
  redelivery: boolean;
  at: string;
  /** 0 when the server could not be reached, and undefined until then. */
  status?: number;
  milliseconds?: number;
}

const TIMEOUT_MS = 10_000;

/** A registered App: its key, its installations and its webhook. */
export class Registration {
  readonly app: App;
  readonly webhookSecret = randomBytes(20).toString("hex");
  keys: KeyPairKeyObjectResult;
  readonly repositories = new Set<Repository>();
  readonly deliveries: Delivery[] = [];
  tokenSeconds = 3600;
  /** Awaited after each delivery, so that `settled` covers what a server does after it has answered. */
  idle: () => Promise<void> = async () => {};

  constructor(
    readonly hub: Hub,
    readonly manifest: Manifest,
    id?: number,
  ) {
    const app = hub.addApp(manifest.name.toLowerCase().replace(/\W+/g, "-"));
    this.app = { ...app, id: id ?? app.id };
    this.keys = keyPair(app.slug);
    hub.registrations.push(this);
    hub.deliveries.subscribe((event) => this.#hear(event));
  }

  get privateKey(): string {
    return String(this.keys.privateKey.export({ type: "pkcs1", format: "pem" }));
  }

  /** An account has one installation, whatever the number of its repositories. */
  installationId(repo: Repository): number {
    return this.app.id * 1_000_000 + repo.owner.id;
  }

  /** Held to the real clock, since the App's server does not follow a test's. */
  signed(jwt: string): boolean {
    const claims = verifiedClaims(jwt, this.keys.publicKey);
    const left = claims?.exp - Date.now() / 1000;
    return Number(claims?.iss) === this.app.id && left > 0 && left <= 600;
  }

  /** Sends a delivery, or sends it again. `headers` replace GitHub's own. */
  async send(
    what: Pick<Delivery, "guid" | "event" | "action" | "repo" | "body">,
    headers: Record<string, string> = {},
  ): Promise<number> {
    const { guid, event, action, repo, body } = what;
    const [id, at] = [this.hub.nextId(), this.hub.timestamp()];
    const delivery: Delivery = { id, guid, event, action, repo, body, at, redelivery: "id" in what };
    this.deliveries.push(delivery);
    const began = performance.now();
    const options = {
      method: "POST",
      timeout: TIMEOUT_MS,
      headers: {
        "content-type": "application/json",
        "x-github-event": event,
        "x-github-delivery": guid,
        "x-hub-signature-256": `sha256=${createHmac("sha256", this.webhookSecret).update(body).digest("hex")}`,
        ...headers,
      },
    };
    // fetch costs several times the CPU, which a benchmark would count against the App.
    delivery.status = await new Promise<number>((done) => {
      const outgoing = request(this.manifest.hook_attributes.url, options, (response) =>
        response.resume().on("close", () => done(response.statusCode ?? 0)),
      );
      outgoing
        .on("timeout", () => outgoing.destroy())
        .on("error", () => done(0))
        .end(body);
    });
    delivery.milliseconds = performance.now() - began;
    await this.idle();
    return delivery.status;
  }

  async #hear({ name, action, repo, payload }: GitHubEvent): Promise<void> {
    if (!this.repositories.has(repo) || !this.manifest.default_events.includes(name)) return;
    if (action === "requested_action" && payload.check_run.app.id !== this.app.id) return;
    const id = this.installationId(repo);
    const body = JSON.stringify({ ...payload, installation: { id, node_id: nodeId("I", id) } });
    await this.send({ guid: randomUUID(), event: name, action: action ?? null, repo, body });
  }
}
