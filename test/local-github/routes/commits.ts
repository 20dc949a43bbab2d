import { requireRole } from "../core/access.js";
import { found } from "../core/http.js";
import { created, ok, paged, route } from "../core/route.js";
import { entryAt } from "../git/backend.js";
import { commitJson, encodePath, fileChangeJson } from "../json/git.js";
import { renameBranch } from "../model/refs.js";
import type { Repository } from "../model/repository.js";
import { rulesFor } from "../model/rules.js";
import { commitOf } from "./lookup.js";

const EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";

function branchJson(repo: Repository, branch: string): object {
  const self = `${repo.apiUrl}/branches/${encodePath(branch)}`;
  return {
    name: branch,
    commit: commitJson(repo, found(repo.branchTip(branch), "Branch not found")),
    protected: rulesFor(repo, `refs/heads/${branch}`).length > 0,
    protection: { enabled: false },
    protection_url: `${self}/protection`,
    _links: { self, html: `${repo.htmlUrl}/tree/${encodePath(branch)}` },
  };
}

export const commitRoutes = [
  route("GET ~/branches", "contents", "none", (call) =>
    paged(call, call.repo.git.refs("refs/heads/"), ([ref, sha]) => ({
      name: ref.slice("refs/heads/".length),
      commit: { sha, url: `${call.repo.apiUrl}/commits/${sha}` },
      protected: rulesFor(call.repo, ref).length > 0,
    })),
  ),
  // For a branch that was renamed, this is the answer that GitHub's redirect leads to.
  route("GET ~/branches/{branch}", "contents", "none", ({ repo, params: { branch } }) =>
    ok(branchJson(repo, repo.branchTip(branch) ? branch : (repo.renamedBranches.get(branch) ?? branch))),
  ),
  route("POST ~/branches/{branch}/rename", "contents", "write", ({ repo, actor, params: { branch }, body }) => {
    if (branch === repo.defaultBranch) requireRole(repo, actor, "admin");
    renameBranch(repo, actor, branch, body.new_name);
    return created(branchJson(repo, body.new_name));
  }),
  route("GET ~/commits", "contents", "none", (call) => {
    const { repo, query } = call;
    const { path, since } = query;
    const version = (sha?: string): string | undefined => sha && entryAt(repo.git, sha, path ?? "")?.sha;
    const commits = repo.git
      .log(commitOf(call, query.sha ?? "HEAD", 404))
      .filter(({ committer }) => !since || Date.parse(committer.date) >= Date.parse(since))
      .filter(
        ({ sha, parents: [first, ...others] }) =>
          !path || [first, ...others].every((parent) => version(parent) !== version(sha)),
      );
    return paged(call, commits, ({ sha }) => commitJson(repo, sha));
  }),
  route("GET ~/commits/{ref}", "contents", "none", (call) => {
    const { repo } = call;
    const sha = commitOf(call, call.params.ref);
    if (/\.sha\b/.test(call.accept)) return { status: 200, raw: sha, headers: { "content-type": "text/plain" } };
    const files = repo.git.diff(repo.git.commit(sha)?.parents[0] ?? EMPTY_TREE, sha).slice(0, 300);
    return ok({ ...commitJson(repo, sha), files: files.map((file) => fileChangeJson(repo, sha, file)) });
  }),
  route("GET ~/compare/{basehead}", "contents", "none", ({ repo, params, url }) => {
    const [base, head] = params.basehead
      .split("...")
      .map((name: string) => found(repo.resolve(name.replace(/^.*:/, ""))));
    const common = found(repo.git.mergeBase(base, found(head)), `No common ancestor between ${base} and ${head}.`);
    const [ahead, behind] = [repo.git.log(head, base), repo.git.log(base, head)];
    const page = `${repo.htmlUrl}/compare/${base}...${head}`;
    return ok({
      url: url.href,
      html_url: page,
      permalink_url: page,
      diff_url: `${page}.diff`,
      patch_url: `${page}.patch`,
      base_commit: commitJson(repo, base),
      merge_base_commit: commitJson(repo, common),
      status: ahead.length ? (behind.length ? "diverged" : "ahead") : behind.length ? "behind" : "identical",
      ahead_by: ahead.length,
      behind_by: behind.length,
      total_commits: ahead.length,
      commits: ahead
        .slice(0, 250)
        .reverse()
        .map(({ sha }) => commitJson(repo, sha)),
      files: repo.git
        .diff(common, head)
        .slice(0, 300)
        .map((file) => fileChangeJson(repo, head, file)),
    });
  }),
];
