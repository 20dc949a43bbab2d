import { expect, test } from "@jest/globals";
import { finishRun } from "../../local-github/index.js";
import { refusal, setUp } from "../../local-github/tests/fixture.js";

test("a job's token has exactly its permissions, and dies with the job", async () => {
  const { at, writer, job, openPull } = await setUp();
  await writer.issues.create({ ...at, title: "One" });
  const { issue: onPull } = await openPull();
  const { api, run } = job({ issues: "write", "pull-requests": "read" });
  const denied = refusal(403, "Resource not accessible by integration");
  const { data } = await api.issues.createComment({ ...at, issue_number: 1, body: "x" });
  expect(data.user).toMatchObject({ login: "github-actions[bot]", type: "Bot" });
  await expect(api.issues.createComment({ ...onPull, body: "x" })).rejects.toMatchObject(denied);
  await expect(api.repos.getContent({ ...at, path: "README.md" })).rejects.toMatchObject(denied);
  await expect(api.users.getAuthenticated()).rejects.toMatchObject(denied);
  await expect(api.actions.getGithubActionsDefaultWorkflowPermissionsRepository(at)).rejects.toMatchObject(denied);
  finishRun(run);
  await expect(api.repos.get(at)).rejects.toMatchObject(refusal(401, "Bad credentials"));
});

test("people are judged by their role", async () => {
  const { github, at, writer, admin, job } = await setUp();
  const { api } = job({});
  const permission = async (username) => {
    const { data } = await api.repos.getCollaboratorPermissionLevel({ ...at, username });
    return `${data.permission} ${data.role_name}`;
  };
  await admin.repos.addCollaborator({ ...at, username: "writer2", permission: "maintain" });
  expect(await Promise.all(["admin", "WRITER2", "triager", "outsider"].map(permission))).toEqual([
    "admin admin",
    "write maintain",
    "read triage",
    "read read",
  ]);
  await expect(permission("nobody")).rejects.toMatchObject(refusal(404, "nobody is not a user"));

  const reader = github.client("reader");
  expect((await reader.users.getAuthenticated()).data.login).toBe("reader");
  expect((await reader.issues.create({ ...at, title: "One", labels: ["go"] })).data.labels).toEqual([]);
  await expect(reader.issues.addLabels({ ...at, issue_number: 1, labels: ["go"] })).rejects.toMatchObject(refusal(403));
  await expect(writer.repos.update({ ...at, private: true })).rejects.toMatchObject(refusal(403));

  await admin.repos.update({ ...at, private: true });
  await admin.repos.removeCollaborator({ ...at, username: "reader" });
  expect(await permission("reader")).toBe("none ");
  await expect(reader.repos.get(at)).rejects.toMatchObject(refusal(404));
  const people = (await writer.repos.listCollaborators(at)).data.map(({ login }) => login);
  expect(people).toEqual(["admin", "writer", "writer2", "triager"]);
});

test("teams and check runs need an App, whose token lasts an hour", async () => {
  let now = Date.UTC(2027, 0, 1);
  const { github, repo, at, job, openPull } = await setUp({}, { now: () => now });
  github.addTeam("acme", "core", ["writer2"]);
  const { pull, sha } = await openPull();
  const { api } = job({ "pull-requests": "write", checks: "write" });
  const permissions = { pull_requests: "write", checks: "write", members: "read" } as const;
  const app = github.clientFor(github.installationToken(github.addApp("sample-app"), repo, permissions));
  const member = { org: "acme", team_slug: "core", username: "writer2" };
  const review = { ...pull, team_reviewers: ["core"] };
  const check = { ...at, name: "gate", head_sha: sha };

  await expect(api.teams.getMembershipForUserInOrg(member)).rejects.toMatchObject(refusal(404));
  await expect(api.pulls.requestReviewers(review)).rejects.toMatchObject(refusal(422, "Could not resolve to a node"));
  await expect(api.checks.create(check)).rejects.toMatchObject(refusal(403));

  expect((await app.teams.getMembershipForUserInOrg(member)).data.state).toBe("active");
  expect((await app.teams.listMembersInOrg(member)).data).toMatchObject([{ login: "writer2" }]);
  expect((await app.pulls.requestReviewers(review)).data.requested_teams).toMatchObject([{ slug: "core" }]);
  const id = { ...at, check_run_id: (await app.checks.create(check)).data.id };
  const annotations = [{ path: "a.txt", start_line: 1, end_line: 1, annotation_level: "notice", message: "m" }];
  const result = { ...id, conclusion: "action_required", output: { title: "t", summary: "s", annotations } } as any;
  await app.checks.update(result);
  await app.checks.update(result);
  expect((await api.checks.listAnnotations(id)).data).toHaveLength(2);
  expect((await api.checks.listForRef({ ...at, ref: sha })).data.check_runs).toMatchObject([
    { status: "completed", conclusion: "action_required", app: { slug: "sample-app" } },
  ]);
  now += 3_600_000;
  await expect(app.checks.get(id)).rejects.toMatchObject(refusal(401));
});

test("an admin reads and sets what Actions may do, and sees the names of secrets", async () => {
  const { repo, at, admin } = await setUp({}, { secrets: { MODEL_KEY: "made-up" } });
  await admin.actions.setGithubActionsDefaultWorkflowPermissionsRepository({
    ...at,
    can_approve_pull_request_reviews: false,
  });
  expect(repo.settings.actionsCanCreatePullRequests).toBe(false);
  const { data } = await admin.actions.getGithubActionsDefaultWorkflowPermissionsRepository(at);
  expect(data).toEqual({ default_workflow_permissions: "read", can_approve_pull_request_reviews: false });
  expect((await admin.actions.listRepoSecrets(at)).data.secrets).toMatchObject([{ name: "MODEL_KEY" }]);
});
