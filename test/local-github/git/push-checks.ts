import { tokenMay } from "../core/access.js";
import type { Repository } from "../model/repository.js";
import { ruleViolations } from "../model/rules.js";
import type { Actor, RefUpdate } from "../model/types.js";
import type { RealGit } from "./real-git.js";

export interface Refusal {
  /** Git prints this in brackets after "[remote rejected]". */
  reason: string;
  /** Git prints these after "remote:". */
  lines: string[];
  /** The refusal stops every ref of the push. */
  wholePush?: boolean;
}

interface NewFile {
  sha: string;
  path: string;
  size: number;
}

const megabytes = (bytes: number): string => `${(bytes / 1024 / 1024).toFixed(2)} MB`;

function violated(ref: string, lines: string[]): Refusal {
  return {
    reason: "push declined due to repository rule violations",
    lines: [`error: GH013: Repository rule violations found for ${ref}.`, "", ...lines, ""],
  };
}

function newFiles(git: RealGit, tip: string): NewFile[] {
  const input = git.run(["rev-list", "--objects", tip, "--not", "--all"]);
  const listing = git.run(["cat-file", "--batch-check=%(objecttype) %(objectname) %(objectsize) %(rest)"], { input });
  return [...listing.matchAll(/^blob (\w+) (\d+) (.*)/gm)].map(([, sha = "", size, path = ""]) => ({
    sha,
    path,
    size: Number(size),
  }));
}

function listLfsIds(git: RealGit, files: NewFile[]): string[] {
  // No pointer without extensions has another size, so most pushes need no further process.
  const candidates = files.filter(({ size }) => size >= 126 && size <= 136);
  const pattern = /^version https:\/\/git-lfs\S+\noid sha256:(\w{64})\n/;
  return candidates.flatMap(({ sha }) => pattern.exec(String(git.blob(sha)))?.[1] ?? []);
}

function contentRefusal(repo: Repository, git: RealGit, ref: string, tip: string): Refusal | undefined {
  const { maxFileBytes, secretPattern } = repo.settings;
  const files = newFiles(git, tip);
  const large = files.find(({ size }) => size > maxFileBytes);
  if (large) {
    const lines = [
      `error: File ${large.path} is ${megabytes(large.size)}; this exceeds GitHub's file size limit of ${megabytes(maxFileBytes)}`,
      "error: GH001: Large files detected. You may want to try Git Large File Storage - https://git-lfs.github.com.",
    ];
    return { reason: "pre-receive hook declined", lines, wholePush: true };
  }
  const unknown = listLfsIds(git, files).filter((oid) => !repo.lfsObjects.has(oid));
  if (unknown.length > 0) {
    const lines = [
      `error: GH008: Your push referenced at least ${unknown.length} unknown Git LFS objects:`,
      ...unknown.map((oid) => `    ${oid}`),
      "Try to push them with 'git lfs push --all'.",
    ];
    return { reason: "pre-receive hook declined", lines, wholePush: true };
  }
  if (!secretPattern) return undefined;
  for (const { sha, path } of files) {
    const text = String(git.blob(sha));
    const at = text.search(secretPattern);
    if (at < 0) continue;
    return violated(ref, [
      "- GITHUB PUSH PROTECTION",
      "    Resolve the following violations before pushing again",
      "",
      "    - Push cannot contain secrets",
      "",
      "       locations:",
      `         - commit: ${tip}`,
      `           path: ${path}:${text.slice(0, at).split("\n").length}`,
    ]);
  }
  return undefined;
}

/** A merge that only brings in the base's workflow files changes none itself. */
function workflowRefusal(git: RealGit, tip: string): Refusal | undefined {
  const args = [
    "log",
    "--format=",
    "--name-only",
    "-c",
    "--full-history",
    tip,
    "--not",
    "--all",
    "--",
    ".github/workflows",
  ];
  const path = git.run(args).split("\n").find(Boolean);
  if (!path) return undefined;
  const reason = `refusing to allow a GitHub App to create or update workflow \`${path}\` without \`workflows\` permission`;
  return { reason, lines: [] };
}

/** `git` sees the pushed objects, which the repository does not hold yet. */
export function refusalOf(repo: Repository, actor: Actor, update: RefUpdate, git: RealGit): Refusal | undefined {
  const { ref, after } = update;
  const injected = repo.hub.faults.strikePush(ref);
  if (injected) return injected;
  if (ref.startsWith("refs/pull/")) return { reason: "deny updating a hidden ref", lines: [] };
  if (!after && ref === `refs/heads/${repo.defaultBranch}`) {
    return { reason: `refusing to delete the current branch: ${ref}`, lines: [] };
  }
  const violations = ruleViolations(repo, actor, update, git);
  if (violations.length > 0)
    return violated(
      ref,
      violations.map((text) => `- ${text}`),
    );
  if (!after) return undefined;
  return (
    contentRefusal(repo, git, ref, after) ??
    (tokenMay(repo, actor, "workflows", "write") ? undefined : workflowRefusal(git, after))
  );
}
