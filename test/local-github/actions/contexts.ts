import type { Run } from "../model/types.js";
import { shortName, type Triggered } from "./triggers.js";

/** The `github` context. Each of its plain values is also a GITHUB_* variable. */
export function githubContext({ event, workflow, source }: Triggered, run: Run): Record<string, unknown> {
  const { repo, payload } = event;
  const { url } = repo.hub;
  const pull = event.name === "pull_request" ? payload.pull_request : undefined;
  return {
    event: payload,
    event_name: event.name,
    actor: event.actor.user.login,
    actor_id: String(event.actor.user.id),
    triggering_actor: event.actor.user.login,
    repository: repo.fullName,
    repository_id: String(repo.id),
    repository_owner: repo.owner.login,
    ref: source.ref,
    ref_name: shortName(source.ref),
    ref_type: source.ref.startsWith("refs/tags/") ? "tag" : "branch",
    sha: source.sha,
    head_ref: pull?.head.ref ?? "",
    base_ref: pull?.base.ref ?? "",
    run_id: String(run.id),
    run_number: String(run.number),
    run_attempt: String(run.attempts.length),
    workflow: workflow.name,
    workflow_ref: `${repo.fullName}/${workflow.path}@${source.ref}`,
    workflow_sha: source.sha,
    server_url: url,
    api_url: url,
    graphql_url: `${url}/graphql`,
  };
}

export function githubVariables(context: Record<string, unknown>): Record<string, string> {
  const plain = Object.entries(context).filter(([key]) => key !== "event" && key !== "token");
  return Object.fromEntries(plain.map(([key, value]) => [`GITHUB_${key.toUpperCase()}`, String(value)]));
}
