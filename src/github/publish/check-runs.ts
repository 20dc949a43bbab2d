import { createHash } from "node:crypto";
import type { Check } from "../render/checks.js";
import { type AppIdentity, mask, type ThreadServices } from "../services.js";
import type { CheckStore } from "./statuses.js";

interface Known {
  id: number;
  completed: boolean;
  /** The thread, and digests of the buttons and annotations, which GitHub does not give back with a check run. */
  externalId: string;
}

const STATES: Record<string, Check["state"]> = {
  success: "success",
  neutral: "success",
  failure: "failure",
  action_required: "pending",
};

function digest(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 16);
}

function externalIdOf({ thread = 0, actions = [], annotations = [] }: Check): string {
  return `${thread}:${digest(actions)}:${digest(annotations)}`;
}

export function parseExternalId(externalId: string): { thread: number; annotations?: string } {
  const [thread, , annotations] = externalId.split(":");
  return { thread: Number(thread), annotations };
}

function isCompleted({ state, working }: Check): boolean {
  return state !== "pending" || !working;
}

/** Checks as the App's check runs. What anyone else has posted under the same names is never read. */
export class CheckRuns implements CheckStore {
  private readonly known = new Map<string, Known>();

  constructor(
    private readonly services: Pick<ThreadServices, "api" | "url" | "secrets">,
    private readonly app: AppIdentity,
  ) {}

  async read(ref: string): Promise<Check[]> {
    const { octokit, repo } = this.services.api;
    const runs = await octokit.paginate(octokit.checks.listForRef, {
      ...repo,
      ref,
      app_id: this.app.id,
      per_page: 100,
    });
    return runs
      .sort((a, b) => a.id - b.id)
      .map(({ id, name, conclusion, external_id, details_url, output }) => {
        this.known.set(keyOf(ref, name), { id, completed: conclusion !== null, externalId: external_id ?? "" });
        return {
          name,
          state: conclusion ? (STATES[conclusion] ?? "error") : "pending",
          description: output.title ?? "",
          url: details_url ?? undefined,
        };
      });
  }

  differs(commit: string, check: Check): boolean {
    const known = this.known.get(keyOf(commit, check.name));
    return known?.externalId !== externalIdOf(check) || known.completed !== isCompleted(check);
  }

  async write(commit: string, check: Check): Promise<void> {
    const { octokit, repo, createOnce } = this.services.api;
    const { name, state, description, url = this.services.url, actions = [], annotations = [] } = check;
    const [key, externalId, completed] = [keyOf(commit, name), externalIdOf(check), isCompleted(check)];
    const passed = check.isNeutral ? "neutral" : "success";
    // GitHub shows buttons only on a completed run, and marks one that stays incomplete as stale.
    const conclusion = state === "pending" ? "action_required" : state === "success" ? passed : "failure";
    const fields = {
      ...repo,
      ...(completed ? ({ status: "completed", conclusion } as const) : ({ status: "in_progress" } as const)),
      external_id: externalId,
      details_url: url,
      actions,
      output: { title: description, summary: `[Open the conversation](${url})` },
    };
    const before = this.known.get(key);
    let id: number;
    const hasSameAnnotations = before && parseExternalId(before.externalId).annotations === digest(annotations);
    // An update can only add annotations, and cannot reopen a completed run. A new run takes the old one's place.
    if (hasSameAnnotations && (completed || !before.completed)) {
      id = (await octokit.checks.update({ ...fields, check_run_id: before.id })).data.id;
    } else {
      const output = { ...fields.output, annotations: JSON.parse(mask(this.services, JSON.stringify(annotations))) };
      id = await createOnce(
        async (request) =>
          (await octokit.checks.create({ ...fields, name, head_sha: commit, output, request })).data.id,
        async () => {
          await this.read(commit);
          const now = this.known.get(key);
          return now?.id !== before?.id && !this.differs(commit, check) ? now?.id : undefined;
        },
      );
    }
    this.known.set(key, { id, completed, externalId });
  }
}

function keyOf(commit: string, name: string): string {
  return `${commit} ${name.toLowerCase()}`;
}
