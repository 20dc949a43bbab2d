import type { Problem } from "../../problem.js";
import type { ApproverRules, Role } from "../../workflow/model.js";

export type Access = Role | "none";

const RANK: Record<Access, number> = { none: 0, write: 1, maintain: 2, admin: 3 };

export function sameLogin(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}

export interface Candidate {
  login: string;
  access: Access;
  startedTheRun: boolean;
  /** Throws when GitHub cannot tell. */
  inTeam(team: string): Promise<boolean>;
}

/** Why a person with write access may not decide a gate, if they may not. */
export async function refusalFor(rules: ApproverRules, person: Candidate): Promise<Problem | undefined> {
  const { users = [], teams = [] } = rules;
  if (rules.starter === false && person.startedTheRun) {
    const message = "The person who started the run may not decide this gate.";
    return { code: "gate.starter", message, next: "Ask someone else to decide it." };
  }
  const role = rules.role ?? (users.length + teams.length === 0 ? "write" : undefined);
  if (role && RANK[person.access] >= RANK[role]) return undefined;
  if (users.some((user) => sameLogin(user, person.login))) return undefined;
  for (const team of teams) if (await person.inTeam(team)) return undefined;
  const message = `Only ${whoMayDecide(rules, (name) => `\`${name}\``)} may decide this gate.`;
  return { code: "gate.not-approver", message, next: "Ask one of them." };
}

export function whoMayDecide({ role, users = [], teams = [] }: ApproverRules, show: (name: string) => string): string {
  const named = [...users, ...teams].map(show);
  const byRole = { write: "anyone with write access", maintain: "a maintainer", admin: "an admin" };
  const all = role || named.length === 0 ? [...named, byRole[role ?? "write"]] : named;
  return new Intl.ListFormat("en", { type: "disjunction" }).format(all);
}
