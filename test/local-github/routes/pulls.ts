import { requireRole } from "../core/access.js";
import { found } from "../core/http.js";
import { created, NO_CONTENT, ok, paged, route } from "../core/route.js";
import { changesBetween, isAncestor } from "../git/backend.js";
import { commitJson, fileChangeJson } from "../json/git.js";
import { pullJson, simplePullJson } from "../json/pulls.js";
import { editText } from "../model/issues.js";
import { mergePull, updateBranch } from "../model/merging.js";
import { openPull, retargetPull, setState } from "../model/pulls.js";
import { commitOf, inState, ordered, pullOf } from "./lookup.js";

export const pullRoutes = [
  route("GET ~/pulls", "pull_requests", "none", (call) => {
    const { head, base } = call.query;
    // GitHub ignores a `head` that lacks its owner, and lists everything.
    const pulls = call.repo.pulls.filter(
      (issue) =>
        inState(call, issue) &&
        (!head?.includes(":") || head === `${issue.pull.headRepo.owner.login}:${issue.pull.head}`) &&
        (!base || base === issue.pull.base),
    );
    const usual = (call.query.sort ?? "created") === "created" ? "desc" : "asc";
    return paged(call, ordered(call, pulls, usual), (pull) => simplePullJson(call.repo, pull));
  }),
  route("POST ~/pulls", "pull_requests", "none", ({ repo, actor, body }) =>
    created(pullJson(repo, openPull(repo, actor, body))),
  ),
  route("GET ~/pulls/{pull_number}", "pull_requests|contents", "none", (call) => ok(pullJson(call.repo, pullOf(call)))),
  route("PATCH ~/pulls/{pull_number}", "pull_requests", "none", (call) => {
    const { repo, actor, body } = call;
    const issue = pullOf(call);
    if (actor.user !== issue.user) requireRole(repo, actor, "write");
    if (body.base) retargetPull(repo, actor, issue, body.base);
    editText(repo, actor, issue, body.title, body.body);
    setState(repo, actor, issue, body.state);
    return ok(pullJson(repo, issue));
  }),
  route("GET ~/pulls/{pull_number}/files", "pull_requests", "none", (call) => {
    const { baseSha, headSha } = pullOf(call).pull;
    const files = changesBetween(call.repo.git, baseSha, headSha).slice(0, 3000);
    return paged(call, files, (file) => fileChangeJson(call.repo, headSha, file));
  }),
  route("GET ~/pulls/{pull_number}/commits", "pull_requests", "none", (call) => {
    const { baseSha, headSha } = pullOf(call).pull;
    const commits = call.repo.git.log(headSha, baseSha).toReversed().slice(0, 250);
    return paged(call, commits, ({ sha }) => commitJson(call.repo, sha));
  }),
  route("GET ~/pulls/{pull_number}/merge", "pull_requests", "none", (call) =>
    found(pullOf(call).pull.merged && NO_CONTENT),
  ),
  route("PUT ~/pulls/{pull_number}/merge", "contents", "write", (call) => {
    const sha = mergePull(call.repo, call.actor, pullOf(call), call.body);
    return ok({ sha, merged: true, message: "Pull Request successfully merged" });
  }),
  route("PUT ~/pulls/{pull_number}/update-branch", "pull_requests", "write", (call) => {
    updateBranch(call.repo, call.actor, pullOf(call), call.body.expected_head_sha);
    return { status: 202, json: { message: "Updating pull request branch.", url: call.url.href } };
  }),
  route("GET ~/commits/{commit_sha}/pulls", "pull_requests", "none", (call) => {
    const { repo } = call;
    const sha = commitOf(call, call.params.commit_sha);
    const pulls = repo.pulls.filter(
      ({ state, pull }) =>
        pull.merged?.sha === sha ||
        ((state === "open" || pull.merged) &&
          isAncestor(repo.git, sha, pull.headSha) &&
          !isAncestor(repo.git, sha, pull.baseSha)),
    );
    return paged(call, pulls, (pull) => simplePullJson(repo, pull));
  }),
];
