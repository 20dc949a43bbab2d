import { found, HttpError } from "../core/http.js";
import { type Call, created, NO_CONTENT, ok, type Reply, route, undescribed } from "../core/route.js";
import { isAncestor } from "../git/backend.js";
import { type Json, nodeId } from "../json/accounts.js";
import { encodePath, gitCommitJson } from "../json/git.js";
import { moveRef } from "../model/refs.js";
import type { Repository } from "../model/repository.js";
import { ruleViolations } from "../model/rules.js";

function refJson(repo: Repository, ref: string, sha: string): Json {
  const object = { type: "commit", sha, url: `${repo.apiUrl}/git/commits/${sha}` };
  return { ref, node_id: nodeId("REF", ref), url: `${repo.apiUrl}/git/${encodePath(ref)}`, object };
}

export function moveUnderRules({ repo, actor }: Call, ref: string, after: string | undefined, status = 422): void {
  if (ref.startsWith("refs/pull/")) throw new HttpError(422, `${ref} is read-only.`);
  if (after && repo.git.commit(after)?.sha !== after) throw new HttpError(422, "Object does not exist");
  const violations = ruleViolations(repo, actor, { ref, before: repo.git.tip(ref), after });
  if (violations.length > 0)
    throw new HttpError(status, `Repository rule violations found\n\n${violations.join("\n\n")}\n\n`);
  moveRef(repo, actor, ref, after);
}

function existing({ repo, params }: Call): [ref: string, sha: string] {
  const ref = `refs/${params.ref}`;
  const sha = repo.git.tip(ref);
  if (!sha) throw new HttpError(422, "Reference does not exist");
  return [ref, sha];
}

function showRef({ repo, params }: Call): Reply {
  return ok(refJson(repo, `refs/${params.ref}`, found(repo.git.tip(`refs/${params.ref}`))));
}

export function wrappedBase64(content: Buffer): string {
  return content.toString("base64").replace(/.{1,60}/g, "$&\n");
}

export function rawReply(content: Buffer): Reply {
  return { status: 200, raw: content, headers: { "content-type": "application/vnd.github.raw; charset=utf-8" } };
}

function objectId(text: string): string {
  return found(/^[0-9a-f]{40}$/.test(text) && text);
}

export const gitDataRoutes = [
  route("GET ~/git/ref/{ref}", "contents", "none", showRef),
  undescribed(route("GET ~/git/refs/{ref}", "contents", "none", showRef)),
  route("GET ~/git/matching-refs/{ref}", "contents", "none", ({ repo, params }) =>
    ok(repo.git.refs(`refs/${params.ref}`).map(([ref, sha]) => refJson(repo, ref, sha))),
  ),
  route("POST ~/git/refs", "contents", "write", (call) => {
    const { ref, sha } = call.body;
    if (!/^refs(\/[^\s/~^:?*[\\]+){2,}$/.test(ref) || /\.\.|\/\.|@\{|\.lock$|\.$/.test(ref)) {
      throw new HttpError(422, `${ref} is not a valid ref name.`);
    }
    if (call.repo.git.tip(ref)) throw new HttpError(422, "Reference already exists");
    moveUnderRules(call, ref, sha);
    return created(refJson(call.repo, ref, sha));
  }),
  route("PATCH ~/git/refs/{ref}", "contents", "write", (call) => {
    const { repo, body } = call;
    const [ref, before] = existing(call);
    if (!body.force && repo.git.commit(body.sha) && !isAncestor(repo.git, before, body.sha)) {
      throw new HttpError(422, "Update is not a fast forward");
    }
    moveUnderRules(call, ref, body.sha);
    return ok(refJson(repo, ref, body.sha));
  }),
  route("DELETE ~/git/refs/{ref}", "contents", "write", (call) => {
    const [ref] = existing(call);
    if (ref === `refs/heads/${call.repo.defaultBranch}`) throw new HttpError(422, "Cannot delete the default branch");
    moveUnderRules(call, ref, undefined);
    return NO_CONTENT;
  }),
  route("GET ~/git/commits/{commit_sha}", "contents", "none", ({ repo, params }) =>
    ok(gitCommitJson(repo, found(repo.git.commit(params.commit_sha)).sha)),
  ),
  route("GET ~/git/trees/{tree_sha}", "contents", "none", ({ repo, params, query }) => {
    const sha = repo.resolve(params.tree_sha) ?? objectId(params.tree_sha);
    const entries = found(repo.git.list(sha, "", query.recursive !== undefined));
    const tree = entries
      .slice(0, 100_000)
      .map((entry) => ({ ...entry, url: `${repo.apiUrl}/git/${entry.type}s/${entry.sha}` }));
    return ok({ sha, url: `${repo.apiUrl}/git/trees/${sha}`, tree, truncated: tree.length < entries.length });
  }),
  route("GET ~/git/blobs/{file_sha}", "contents", "none", ({ repo, params: { file_sha: sha }, accept, url }) => {
    const content = found(repo.git.blob(objectId(sha)));
    if (/\.raw\b/.test(accept)) return rawReply(content);
    return ok({
      sha,
      node_id: nodeId("B", sha),
      url: url.href,
      size: content.length,
      content: wrappedBase64(content),
      encoding: "base64",
    });
  }),
];
