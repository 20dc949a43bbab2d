import { createHash } from "node:crypto";
import type { RunState } from "../../engine/state.js";
import type { AgentSession, Sessions } from "../../runtime/agents/agent.js";
import { decryptSession, encryptSession } from "../../runtime/agents/session-cipher.js";
import type { Services } from "../services.js";

/** Agents' sessions: in memory for this job, and for later ones only encrypted, in one commit that has no history. */
export class StoredSessions implements Sessions {
  private readonly sessions = new Map<string, AgentSession>();
  private changed = false;

  constructor(
    private readonly services: Pick<Services, "repository" | "sessionKey">,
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
    const encrypted = this.sessions.has(name) || !sessionKey ? undefined : await this.encrypted(name);
    return this.sessions.get(name) ?? (encrypted && sessionKey ? decryptSession(encrypted, sessionKey) : undefined);
  }

  /** The commit that holds each session which a step could still continue. */
  async commit(state: RunState): Promise<string | undefined> {
    const { sessionKey, repository } = this.services;
    if (!sessionKey || !this.changed) return this.stored;
    this.changed = false;
    const files = new Map<string, Buffer>();
    for (const name of [...state.lastWork.values()].flatMap(({ session }) => session ?? [])) {
      const session = this.sessions.get(name);
      const encrypted = (await this.encrypted(name)) ?? (session && encryptSession(session, sessionKey));
      if (encrypted) files.set(name, Buffer.from(encrypted));
    }
    this.stored = await repository.commitFiles(undefined, files, "Encrypted agent sessions");
    return this.stored;
  }

  private async encrypted(name: string): Promise<string | undefined> {
    const { repository } = this.services;
    const { stored } = this;
    if (!stored || !(await repository.has(stored))) return undefined;
    await repository.preload?.([stored], ["."]);
    return repository.read(stored, name);
  }
}
