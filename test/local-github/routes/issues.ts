import { personHas, requireRole, tokenMay } from "../core/access.js";
import { invalid } from "../core/http.js";
import { type Call, created, ok, paged, route } from "../core/route.js";
import { eventJson, issueJson, timelineJson } from "../json/issues.js";
import { addIssue, announce, editText, setLabels } from "../model/issues.js";
import { setState } from "../model/pulls.js";
import type { Issue } from "../model/types.js";
import { labelsIn } from "./labels.js";
import { inState, issueOf, ordered, THREAD } from "./lookup.js";

const TYPES = ["Task", "Bug", "Feature"];

/** GitHub silently drops the type, assignees and labels of a person who may not set them. */
function triage(call: Call): (issue: Issue) => void {
  const { hub, repo, actor, body } = call;
  if (!personHas(repo, actor, "triage")) return () => {};
  const type = TYPES.find((name) => name.toLowerCase() === String(body.type).toLowerCase());
  if (body.type && !type) throw invalid("Issue", undefined, "type", "invalid");
  const labels = body.labels && labelsIn(call);
  return (issue) => {
    if (body.type !== undefined) issue.type = type ?? null;
    if (body.assignees) issue.assignees = body.assignees.flatMap((login: string) => hub.user(login) ?? []);
    if (labels) setLabels(repo, actor, issue, labels);
  };
}

export const issueRoutes = [
  route("GET ~/issues", THREAD, "none", (call) => {
    const { repo, actor, query } = call;
    const labels = query.labels?.toLowerCase().split(",").filter(Boolean) ?? [];
    const issues = repo.issues.filter(
      (issue) =>
        inState(call, issue) &&
        tokenMay(repo, actor, issue.pull ? "pull_requests" : "issues", "read") &&
        (!query.creator || issue.user === call.hub.user(query.creator)) &&
        labels.every((name) => issue.labels.some((label) => label.name.toLowerCase() === name.trim())),
    );
    return paged(call, ordered(call, issues, "desc"), (issue) => issueJson(repo, issue));
  }),
  route("POST ~/issues", "issues", "none", (call) => {
    const { repo, actor, body } = call;
    const classify = triage(call);
    const issue = addIssue(repo, actor, String(body.title), body.body);
    announce(repo, actor, issue, "opened");
    classify(issue);
    return created(issueJson(repo, issue));
  }),
  route("GET ~/issues/{issue_number}", THREAD, "none", (call) => ok(issueJson(call.repo, issueOf(call)))),
  route("PATCH ~/issues/{issue_number}", THREAD, "none", (call) => {
    const { repo, actor, body } = call;
    const issue = issueOf(call, "write");
    const rewrites = body.title !== undefined || body.body !== undefined;
    if (actor.user !== issue.user) requireRole(repo, actor, rewrites ? "write" : "triage");
    const classify = triage(call);
    editText(repo, actor, issue, body.title?.toString(), body.body);
    classify(issue);
    setState(repo, actor, issue, body.state, body.state_reason);
    return ok(issueJson(repo, issue));
  }),
  route("GET ~/issues/{issue_number}/events", THREAD, "none", (call) => {
    const events = issueOf(call).timeline.flatMap((item) => (item.kind === "event" ? [item.event] : []));
    return paged(call, events, (event) => eventJson(call.repo, event));
  }),
  route("GET ~/issues/{issue_number}/timeline", THREAD, "none", (call) => {
    const issue = issueOf(call);
    return paged(call, issue.timeline, (item) => timelineJson(call.repo, issue, item));
  }),
];
