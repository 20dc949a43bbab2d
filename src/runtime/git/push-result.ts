import { PassingFault } from "../../retry.js";
import type { GitResult } from "./git.js";
import type { PushResult } from "./repository.js";

/** In an atomic push the innocent refs are rejected too, with one of these reasons. */
const BYSTANDER = /atomic (push fail|transaction failed)/;
const MOVED =
  /stale info|fetch first|non-fast-forward|cannot lock ref|failed to update ref|incorrect old value|already exists/;
/** One ref's name is a folder in another's. GitHub words it in the first way, and git in the others. */
const NAME_CLASH = /directory file conflict|refname conflict|' exists; cannot create '/;
const CONNECTION =
  /unable to access|RPC failed|hung up|early EOF|HTTP 5|error: 5\d\d|error: 429|timed out|Connection|unexpected disconnect|expected flush|remote failure/i;
/** Git reports these as a broken connection too, but the server has answered, and would answer the same again. */
const DENIED = /(?:returned error:|HTTP) (?:403|404|413|422)\b/;
/** For the first, see https://github.com/cli/cli/issues/13635. It also names a missing scope, which is not the cause. */
const SERVER_FAULT =
  /Unable to determine if workflow can be created or updated|Internal Server Error|fatal error in commit_refs|remote failure/i;

/** Undefined when git has failed for a reason other than its connection. */
export function findConnectionError(command: string, output: string): Error | undefined {
  if (!CONNECTION.test(output)) return undefined;
  const message = `git ${command} failed: ${output.trim()}`;
  return DENIED.test(output) ? new Error(message) : new PassingFault(message);
}

export function isNameClash(reason: string): boolean {
  return NAME_CLASH.test(reason);
}

/** Reads the output of `git push --porcelain`. Throws a PassingFault when the same push may work later. */
export function readPush({ code, stdout, stderr }: GitResult): PushResult {
  if (code === 0) return { kind: "pushed" };
  const rejected = [...stdout.matchAll(/^!\t[^:\t]*:([^\t]+)\t(.*)$/gm)].map(([, ref = "", why = ""]) => ({
    ref,
    why,
  }));
  if (rejected.length === 0) {
    const output = stderr.trim() || stdout.trim();
    if (DENIED.test(output)) return { kind: "refused", reason: output };
    throw findConnectionError("push", output) ?? new Error(`git push failed: ${output}`);
  }
  const culprits = rejected.filter(({ why }) => !BYSTANDER.test(why));
  const said = [...stderr.matchAll(/^remote: ?(.*?)\s*$/gm)].map(([, line]) => line);
  const reason = [...said, ...new Set(culprits.map(({ why }) => why))].join("\n").trim();
  if (SERVER_FAULT.test(reason)) throw new PassingFault(`git push failed: ${reason}`);
  const locked = /cannot lock ref '([^']+)'/.exec(stderr)?.[1];
  const moved = locked ?? culprits.find(({ why }) => MOVED.test(why))?.ref;
  if (moved !== undefined && !isNameClash(reason)) return { kind: "moved", ref: moved };
  return { kind: "refused", ref: locked ?? (culprits.length === 1 ? culprits[0]?.ref : undefined), reason };
}

/** Where push protection found a secret. Nowhere, when the refusal is of another kind. */
export function secretLocations(reason: string): { path: string; line: number }[] {
  if (!/push protection|cannot contain secrets/i.test(reason)) return [];
  return [...reason.matchAll(/^\s*path: (.+):(\d+)$/gm)].map(([, path = "", line]) => ({ path, line: Number(line) }));
}
