import { found, invalid } from "../core/http.js";
import { type Call, created, NO_CONTENT, ok, paged, type Reply, route } from "../core/route.js";
import { labelJson } from "../json/issues.js";
import { checkLength, labelNamed, setLabels } from "../model/issues.js";
import type { Label } from "../model/types.js";
import { issueOf, THREAD } from "./lookup.js";

export function labelsIn({ repo, body }: Call): Label[] {
  const entries: (string | { name: string })[] = body.labels ?? [];
  return entries.map((entry) => labelNamed(repo, typeof entry === "string" ? entry : entry.name));
}

function labelOf({ repo, params }: Call): Label {
  return found(repo.labels.get(params.name.toLowerCase()));
}

function check({ repo, body }: Call, name: string, self?: Label): void {
  if ((repo.labels.get(name.toLowerCase()) ?? self) !== self)
    throw invalid("Label", undefined, "name", "already_exists");
  if (body.color && !/^[0-9a-f]{6}$/i.test(body.color)) throw invalid("Label", undefined, "color", "invalid");
  checkLength("Label", "name", name, 50);
  checkLength("Label", "description", body.description, 100);
}

function restyle({ repo, body }: Call, label: Label): object {
  label.color = body.color ?? label.color;
  label.description = body.description ?? label.description;
  return labelJson(repo, label);
}

function relabel(call: Call, choose: (held: Label[]) => Label[]): Reply {
  const issue = issueOf(call, "write");
  setLabels(call.repo, call.actor, issue, choose(issue.labels));
  return ok(issue.labels.map((label) => labelJson(call.repo, label)));
}

export const labelRoutes = [
  route("GET ~/labels", THREAD, "none", (call) =>
    paged(call, [...call.repo.labels.values()], (label) => labelJson(call.repo, label)),
  ),
  route("POST ~/labels", THREAD, "write", (call) => {
    check(call, call.body.name);
    return created(restyle(call, labelNamed(call.repo, call.body.name)));
  }),
  route("GET ~/labels/{name}", THREAD, "none", (call) => ok(labelJson(call.repo, labelOf(call)))),
  route("PATCH ~/labels/{name}", THREAD, "write", (call) => {
    const label = labelOf(call);
    const name = call.body.new_name ?? label.name;
    check(call, name, label);
    call.repo.labels.delete(label.name.toLowerCase());
    call.repo.labels.set(name.toLowerCase(), Object.assign(label, { name }));
    return ok(restyle(call, label));
  }),
  route("DELETE ~/labels/{name}", THREAD, "write", (call) => {
    const { repo, actor } = call;
    const label = labelOf(call);
    repo.labels.delete(label.name.toLowerCase());
    for (const issue of repo.issues)
      setLabels(
        repo,
        actor,
        issue,
        issue.labels.filter((held) => held !== label),
      );
    return NO_CONTENT;
  }),
  route("GET ~/issues/{issue_number}/labels", THREAD, "none", (call) =>
    paged(call, issueOf(call).labels, (label) => labelJson(call.repo, label)),
  ),
  route("POST ~/issues/{issue_number}/labels", THREAD, "triage", (call) =>
    relabel(call, (held) => [...held, ...labelsIn(call)]),
  ),
  route("PUT ~/issues/{issue_number}/labels", THREAD, "triage", (call) => relabel(call, () => labelsIn(call))),
  route("DELETE ~/issues/{issue_number}/labels", THREAD, "triage", (call) => {
    relabel(call, () => []);
    return NO_CONTENT;
  }),
  route("DELETE ~/issues/{issue_number}/labels/{name}", THREAD, "triage", (call) =>
    relabel(call, (held) => {
      const kept = held.filter(({ name }) => name.toLowerCase() !== call.params.name.toLowerCase());
      return found(kept.length < held.length && kept, "Label does not exist");
    }),
  ),
];
