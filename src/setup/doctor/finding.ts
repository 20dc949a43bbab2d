import type { Problem } from "../../problem.js";

/** `fail`: a run would not work. `warn`: it would, with a weakness. `unknown`: this could not be checked. */
export type Diagnosis = { message: string } & (
  | { status: "ok" }
  | { status: "warn" | "fail" | "unknown"; fix: string; detail?: string }
);

export type DoctorFinding = Diagnosis & { check: string };

export const ok = (message: string): Diagnosis => ({ status: "ok", message });
export const warning = (message: string, fix: string): Diagnosis => ({ status: "warn", message, fix });
export const failure = (message: string, fix: string): Diagnosis => ({ status: "fail", message, fix });

/** GitHub could not be asked, so nothing is known of what was to be checked. */
const NOT_ANSWERED = [
  "github.rate-limit",
  "github.no-repository",
  "github.no-token",
  "github.unreachable",
  "github.refused",
  "github.bad-address",
];

export function fromProblem({ code, message, next, detail }: Problem): Diagnosis {
  return { status: NOT_ANSWERED.includes(code) ? "unknown" : "fail", message, fix: next, detail };
}

/** The faults that were found, or else the good news. */
export function unless(faults: readonly (Diagnosis | false | undefined)[], fine: string): Diagnosis[] {
  const found = faults.filter((fault) => typeof fault === "object");
  return found.length > 0 ? found : [ok(fine)];
}
