import type { GitResult } from "./git.js";
import type { PushResult } from "./repository.js";

/** In an atomic push the innocent refs are rejected too, with one of these reasons. */
const BYSTANDER = /atomic (push fail|transaction failed)/;
const MOVED =
  /stale info|fetch first|non-fast-forward|cannot lock ref|failed to update ref|incorrect old value|already exists/;

/** Reads the output of `git push --porcelain`. A failure that names no ref is a fault of the connection, and is thrown. */
export function readPush({ code, stdout, stderr }: GitResult): PushResult {
  if (code === 0) return { kind: "pushed" };
  const rejected = [...stdout.matchAll(/^!\t[^:\t]*:([^\t]+)\t(.*)$/gm)].map(([, ref = "", why = ""]) => ({
    ref,
    why,
  }));
  if (rejected.length === 0 || rejected.some(({ why }) => why.includes("remote failure"))) {
    throw new Error(`git push failed: ${stderr.trim() || stdout.trim()}`);
  }
  const culprits = rejected.filter(({ why }) => !BYSTANDER.test(why));
  const moved = /cannot lock ref '([^']+)'/.exec(stderr)?.[1] ?? culprits.find(({ why }) => MOVED.test(why))?.ref;
  if (moved !== undefined) return { kind: "moved", ref: moved };
  const said = [...stderr.matchAll(/^remote: ?(.*?)\s*$/gm)].map(([, line]) => line);
  const reason = [...said, ...new Set(culprits.map(({ why }) => why))].join("\n").trim();
  return { kind: "refused", ref: culprits.length === 1 ? culprits[0]?.ref : undefined, reason };
}

/** Where push protection found a secret. Nowhere, when the refusal is of another kind. */
export function secretLocations(reason: string): { path: string; line: number }[] {
  if (!/push protection|cannot contain secrets/i.test(reason)) return [];
  return [...reason.matchAll(/^\s*path: (.+):(\d+)$/gm)].map(([, path = "", line]) => ({ path, line: Number(line) }));
}
