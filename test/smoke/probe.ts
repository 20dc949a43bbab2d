import type { Bench } from "./bench.js";

/** One check of an assumption. `id` is its name in docs/github-assumptions.md. It throws when GitHub differs. */
export interface Probe {
  id: string;
  /** Whose token it needs: the maintainer's, or that of a job with Towpath's permissions. */
  as: "person" | "job";
  run(bench: Bench, scene: Scene): Promise<void>;
}

/** What the probes work on. A job gets it as JSON. */
export interface Scene {
  person: string;
  team?: string;
  defaultBranch: string;
  /** The default branch before the smoke test's workflow files were added, and after. */
  before: string;
  installed: string;
  issue: number;
  /** The person's pull request, and its commit. */
  pull: number;
  head: string;
}

export interface Result {
  id: string;
  outcome: "holds" | "differs" | "not probed";
  why?: string;
}

/** The repository lacks something that the probe needs, which says nothing about GitHub. */
export class CannotProbe extends Error {}

export async function attempt(probe: Probe, bench: Bench, scene: Scene): Promise<Result> {
  try {
    await probe.run(bench, scene);
    return { id: probe.id, outcome: "holds" };
  } catch (error) {
    const outcome = error instanceof CannotProbe ? "not probed" : "differs";
    return { id: probe.id, outcome, why: (error as Error).message };
  }
}

/** The error with which GitHub answers a request that it is assumed to refuse. */
export function refusalOf(request: Promise<unknown>): Promise<Error & { status?: number }> {
  return request.then(
    () => Promise.reject(new Error("GitHub granted a request that it was assumed to refuse.")),
    (error) => error,
  );
}
