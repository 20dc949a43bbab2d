import { changesBetween } from "../git/backend.js";
import type { Repository } from "../model/repository.js";
import type { GitHubEvent, Permissions } from "../model/types.js";
import { selects } from "./patterns.js";
import { type DeclaredPermissions, listOf, type Trigger, type Workflow, workflowsAt } from "./workflows.js";

/** Where an event's workflow files come from, and what its runs are attached to. */
export interface Source {
  ref: string;
  sha: string;
  headRepo: Repository;
  headBranch: string;
  headSha: string;
  /** Forks and Dependabot get a read-only token and no secrets. */
  untrusted: boolean;
}

export interface Triggered {
  event: GitHubEvent;
  workflow: Workflow;
  source: Source;
  /** The run waits for a writer's click. */
  needsApproval: boolean;
}

const PULL_TYPES = ["opened", "synchronize", "reopened"];
const SCOPES =
  "actions attestations checks contents deployments discussions issues packages pages pull-requests statuses";

export const shortName = (ref: string): string => ref.replace(/^refs\/(heads|tags|pull)\//, "");

function sourceOf(event: GitHubEvent): Source | undefined {
  const { repo, name, payload } = event;
  const at = (ref: string, sha: string | undefined): Source | undefined =>
    sha ? { ref, sha, headRepo: repo, headBranch: shortName(ref), headSha: sha, untrusted: false } : undefined;
  const dependabot = event.actor.user.login === "dependabot[bot]";
  if (name.startsWith("pull_request")) {
    const { head, base, merged, number } = payload.pull_request;
    const headRepo = repo.hub.repository(head.repo.full_name) ?? repo;
    const source = at(merged ? `refs/heads/${base.ref}` : `refs/pull/${number}/merge`, event.mergeSha);
    return (
      source && {
        ...source,
        headRepo,
        headBranch: head.ref,
        headSha: head.sha,
        untrusted: headRepo !== repo || dependabot,
      }
    );
  }
  if (name === "push") {
    const source = at(payload.ref, payload.head_commit?.id);
    return source && { ...source, untrusted: dependabot };
  }
  if (name === "merge_group") return at(payload.merge_group.head_ref, payload.merge_group.head_sha);
  if (name === "workflow_dispatch") return at(payload.ref, event.run?.headSha);
  return at(`refs/heads/${repo.defaultBranch}`, repo.branchTip(repo.defaultBranch));
}

function passes(trigger: Trigger, filter: string, values: () => string[]): boolean {
  const [wanted, ignored] = [trigger[filter], trigger[`${filter}-ignore`]];
  if (!wanted && !ignored) return true;
  return values().some((value) => (wanted ? selects(listOf(wanted), value) : !selects(listOf(ignored), value)));
}

function matches(workflow: Workflow, { name, payload, repo, run }: GitHubEvent): boolean {
  const trigger = workflow.on[name];
  if (!trigger) return false;
  const types = listOf(trigger.types ?? (name === "pull_request" ? PULL_TYPES : undefined));
  if (types.length > 0 && !types.includes(payload.action)) return false;
  const changed = (base: string, head: string) => (): string[] =>
    changesBetween(repo.git, base, head).map(({ path }) => path);
  switch (name) {
    case "schedule":
      return workflow.crons.includes(payload.schedule);
    case "workflow_dispatch":
      return workflow.path === payload.workflow;
    case "workflow_run":
      return (
        run !== undefined &&
        run.depth < 3 &&
        listOf(trigger.workflows).includes(run.name) &&
        passes(trigger, "branches", () => [run.headBranch])
      );
    case "merge_group":
      return passes(trigger, "branches", () => [shortName(payload.merge_group.base_ref)]);
    case "pull_request": {
      const { base, head } = payload.pull_request;
      return passes(trigger, "branches", () => [base.ref]) && passes(trigger, "paths", changed(base.sha, head.sha));
    }
    case "push": {
      const [own, other] = payload.ref.startsWith("refs/tags/") ? ["tags", "branches"] : ["branches", "tags"];
      const filters = (kind: string): boolean => kind in trigger || `${kind}-ignore` in trigger;
      const base = payload.created ? repo.branchTip(repo.defaultBranch) : payload.before;
      return (
        (filters(own) || !filters(other)) &&
        passes(trigger, own, () => [shortName(payload.ref)]) &&
        (own === "tags" || passes(trigger, "paths", changed(base, payload.after)))
      );
    }
    default:
      return true;
  }
}

/** The workflows that an event starts. Actions is off in forks, as it is until their owner turns it on. */
export function triggeredBy(event: GitHubEvent): Triggered[] {
  const needsApproval = event.suppressed && event.name === "pull_request" && PULL_TYPES.includes(event.action ?? "");
  const source = event.repo.parent || (event.suppressed && !needsApproval) ? undefined : sourceOf(event);
  if (!source) return [];
  return workflowsAt(event.repo, source.sha)
    .filter(({ path }) => !event.repo.disabledWorkflows.has(path))
    .filter((workflow) => matches(workflow, event) || (workflow.error && event.name === "push"))
    .map((workflow) => ({ event, workflow, source, needsApproval }));
}

export function tokenPermissions({ event, source }: Triggered, given: DeclaredPermissions | undefined): Permissions {
  const usual =
    event.repo.settings.defaultWorkflowPermissions === "write" ? "write-all" : { contents: "read", packages: "read" };
  const declared = given ?? usual;
  const entries =
    typeof declared === "string"
      ? SCOPES.split(" ").map((scope) => [scope, declared.replace("-all", "")])
      : Object.entries(declared);
  const grantable = entries.filter(
    ([scope, level]) => level !== "none" && scope !== "workflows" && scope !== "members",
  );
  return Object.fromEntries(grantable.map(([scope, level]) => [scope, source.untrusted ? "read" : level]));
}

const CI_EVENTS = ["push", "pull_request", "merge_group"];

/** A lone job answers a person or a timer, as Towpath's does. It is not a project's CI, and never waits behind that. */
export function isLoneJob({ event, workflow }: Triggered): boolean {
  const [job, ...others] = Object.values(workflow.jobs);
  return !CI_EVENTS.includes(event.name) && others.length === 0 && !job?.strategy && !job?.uses;
}
