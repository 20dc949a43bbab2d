import type { Commit, FileChange, Signature } from "../git/backend.js";
import type { Repository } from "../model/repository.js";
import { type Json, nodeId, userJson } from "./accounts.js";

function commitAt(repo: Repository, sha: string): Commit {
  const commit = repo.git.commit(sha);
  if (!commit) throw new Error(`The git backend of ${repo.fullName} has no commit ${sha}`);
  return commit;
}

export function encodePath(path: string): string {
  return path.split("/").map(encodeURIComponent).join("/");
}

export function gitCommitJson(repo: Repository, sha: string): Json {
  const { author, committer, message, tree, parents, signed = false } = commitAt(repo, sha);
  const link = (id: string): Json => ({
    sha: id,
    url: `${repo.apiUrl}/git/commits/${id}`,
    html_url: `${repo.htmlUrl}/commit/${id}`,
  });
  return {
    ...link(sha),
    node_id: nodeId("C", sha),
    author,
    committer,
    message,
    tree: { sha: tree, url: `${repo.apiUrl}/git/trees/${tree}` },
    parents: parents.map(link),
    verification: {
      verified: signed,
      reason: signed ? "valid" : "unsigned",
      signature: null,
      payload: null,
      verified_at: null,
    },
  };
}

export function commitJson(repo: Repository, sha: string): Json {
  const { node_id, html_url, parents, sha: _, ...commit } = gitCommitJson(repo, sha);
  const url = `${repo.apiUrl}/commits/${sha}`;
  // GitHub believes the address in the commit.
  const account = ({ email }: Signature): Json | null => {
    const user = repo.hub.user(/^(?:\d+\+)?(.+)@users\.noreply\.github\.com$/.exec(email)?.[1] ?? "");
    return user ? userJson(repo.hub, user) : null;
  };
  return {
    sha,
    node_id,
    url,
    html_url,
    comments_url: `${url}/comments`,
    commit: { ...commit, comment_count: 0 },
    author: account(commit.author),
    committer: account(commit.committer),
    parents,
  };
}

export function headCommitJson(repo: Repository, sha: string): Json {
  const { tree, message, author, committer } = commitAt(repo, sha);
  const person = ({ name, email }: Signature): Json => ({ name, email });
  return {
    id: sha,
    tree_id: tree,
    message,
    timestamp: committer.date,
    author: person(author),
    committer: person(committer),
  };
}

export function lineCounts(files: FileChange[]): { additions: number; deletions: number } {
  const count = (mark: RegExp): number => files.reduce((sum, { patch }) => sum + (patch.match(mark)?.length ?? 0), 0);
  return { additions: count(/^\+/gm), deletions: count(/^-/gm) };
}

export function fileChangeJson(repo: Repository, commit: string, file: FileChange): Json {
  const counts = lineCounts([file]);
  const path = encodePath(file.path);
  return {
    sha: file.sha,
    filename: file.path,
    previous_filename: file.previousPath,
    status: file.status,
    ...counts,
    changes: counts.additions + counts.deletions,
    patch: file.patch || undefined,
    blob_url: `${repo.htmlUrl}/blob/${commit}/${path}`,
    raw_url: `${repo.htmlUrl}/raw/${commit}/${path}`,
    contents_url: `${repo.apiUrl}/contents/${path}?ref=${commit}`,
  };
}
