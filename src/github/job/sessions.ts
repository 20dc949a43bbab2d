import { createHash } from "node:crypto";
import type { RunState } from "../../engine/state.js";
import type { AgentSession, Sessions } from "../../runtime/agents/agent.js";
import { openSession, sealSession } from "../../runtime/agents/session-cipher.js";
import type { Services } from "../services.js";

/** Agents' sessions: in memory for this job, and for later ones only encrypted, in one commit that has no history. */
export class StoredSessions implements Sessions {
  private readonly sessions = new Map<string, AgentSession>();
  private changed = false;

  constructor(
    private readonly services: Services,
    private stored: string | undefined,
  ) {}

  async save(session: AgentSession): Promise<string> {
    const name = createHash("sha256").update(JSON.stringify(session)).digest("hex").slice(0, 16);
    this.sessions.set(name, session);
    this.changed = true;
    return name;
  }

  async load(name: string): Promise<AgentSession | undefined> {
    const { sessionKey } = this.services;
    const sealed = this.sessions.has(name) || !sessionKey ? undefined : await this.sealed(name);
    return this.sessions.get(name) ?? (sealed && sessionKey ? openSession(sealed, sessionKey) : undefined);
  }

  /** The commit that holds each session which a step could still continue. */
  async commit(state: RunState): Promise<string | undefined> {
    const { sessionKey, repository } = this.services;
    if (!sessionKey || !this.changed) return this.stored;
    this.changed = false;
    const files = new Map<string, Buffer>();
    for (const name of [...state.lastWork.values()].flatMap(({ session }) => session ?? [])) {
      const session = this.sessions.get(name);
      const sealed = (await this.sealed(name)) ?? (session && sealSession(session, sessionKey));
      if (sealed) files.set(name, Buffer.from(sealed));
    }
    this.stored = await repository.commitFiles(undefined, files, "Encrypted agent sessions");
    return this.stored;
  }

  private async sealed(name: string): Promise<string | undefined> {
    const { repository } = this.services;
    return this.stored && (await repository.has(this.stored)) ? repository.read(this.stored, name) : undefined;
  }
}
