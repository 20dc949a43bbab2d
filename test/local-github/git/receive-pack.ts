import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { ApiResponse } from "../core/http.js";
import type { HostedRepository } from "../hosted-repository.js";
import type { Actor, RefUpdate } from "../model/types.js";
import { NO_COMMIT } from "./backend.js";
import { git } from "./command.js";
import { FLUSH, packet, readPackets } from "./pkt-line.js";
import { type Refusal, refusalOf } from "./push-checks.js";
import { RealGit } from "./real-git.js";

export interface Push {
  updates: RefUpdate[];
  capabilities: string[];
  shallow: string[];
  pack: Buffer;
}

export function parsePush(body: Buffer): Push {
  const { packets, rest } = readPackets(body);
  const push: Push = { updates: [], capabilities: [], shallow: [], pack: rest };
  const known = (sha?: string): string | undefined => (sha === NO_COMMIT ? undefined : sha);
  for (const data of packets) {
    const [line = "", capabilities] = data.toString().trimEnd().split("\0");
    const [before, after, ref] = line.split(" ");
    if (capabilities) push.capabilities = capabilities.trim().split(" ");
    if (ref) push.updates.push({ ref, before: known(before), after: known(after) });
    else push.shallow.push(line);
  }
  return push;
}

/** The pack is read into a scratch folder, so that a refused push leaves nothing behind. */
async function refusals(repo: HostedRepository, actor: Actor, push: Push): Promise<Map<string, Refusal>> {
  const scratch = mkdtempSync(join(repo.gitDir, "incoming-"));
  const env = { GIT_OBJECT_DIRECTORY: scratch, GIT_ALTERNATE_OBJECT_DIRECTORIES: join(repo.gitDir, "objects") };
  try {
    mkdirSync(join(scratch, "pack"));
    if (push.pack.length > 0)
      await git(repo.gitDir, ["index-pack", "--stdin", "--fix-thin"], { input: push.pack, env });
    const view = new RealGit(repo.gitDir, env);
    const refused = new Map<string, Refusal>();
    for (const update of push.updates) {
      const refusal = refusalOf(repo, actor, update, view);
      if (refusal) refused.set(update.ref, refusal);
    }
    const whole = [...refused.values()].find(({ wholePush }) => wholePush);
    if (whole || (refused.size > 0 && push.capabilities.includes("atomic"))) {
      const reason = whole?.reason ?? "atomic transaction failed";
      for (const { ref } of push.updates) if (!refused.has(ref)) refused.set(ref, { reason, lines: [] });
    }
    return refused;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** Without a side band, so that the backend answers with the bare report. */
function encodePush({ updates, capabilities, shallow, pack }: Push): Buffer {
  const wanted = ["report-status", ...capabilities.filter((name) => name === "atomic")].join(" ");
  const commands = updates.map(
    ({ ref, before = NO_COMMIT, after = NO_COMMIT }, index) =>
      `${before} ${after} ${ref}${index === 0 ? `\0 ${wanted}` : ""}`,
  );
  return Buffer.concat([...[...shallow, ...commands].map(packet), FLUSH, pack]);
}

/** A hook could not word the reason for each ref as GitHub does, so refusals are decided here and the rest passed on. */
export async function receivePush(
  repo: HostedRepository,
  actor: Actor,
  push: Push,
  backend: (body: Buffer) => Promise<ApiResponse>,
): Promise<ApiResponse> {
  const refused = await refusals(repo, actor, push);
  const updates = push.updates.filter(({ ref }) => !refused.has(ref));
  let report = ["unpack ok\n"];
  if (updates.length > 0) {
    const response = await backend(encodePush({ ...push, updates }));
    report = readPackets(Buffer.from(response.body ?? "")).packets.map(String);
    const accepted = new Set(report);
    const moved = updates.filter(({ ref }) => accepted.has(`ok ${ref}\n`));
    if (moved.length > 0) {
      repo.pushes += 1;
      repo.refsUpdated(actor, moved);
    }
  }
  const lines = [...report, ...[...refused].map(([ref, { reason }]) => `ng ${ref} ${reason}\n`)];
  const status = [...lines.map(packet), FLUSH];
  const band = (number: number, data: Buffer | string): Buffer =>
    packet(Buffer.concat([Buffer.of(number), Buffer.from(data)]));
  const messages = [...refused.values()].flatMap((refusal) => refusal.lines).map((line) => band(2, `${line}\n`));
  const parts = push.capabilities.includes("side-band-64k")
    ? [...messages, ...status.map((data) => band(1, data)), FLUSH]
    : status;
  return {
    status: 200,
    headers: { "content-type": "application/x-git-receive-pack-result" },
    body: Buffer.concat(parts),
  };
}
