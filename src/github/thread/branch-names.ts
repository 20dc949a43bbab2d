export interface PullFacts {
  number: number;
  node_id: string;
  state: string;
  draft?: boolean;
  head: { ref: string; sha: string; repo: { full_name: string } | null };
  base: { ref: string; sha: string; repo: { full_name: string } };
}

export function isFromFork({ head, base }: PullFacts): boolean {
  return head.repo?.full_name !== base.repo.full_name;
}

export function isTowpathBranch(pull: PullFacts): boolean {
  return pull.head.ref.startsWith("towpath/") && !isFromFork(pull);
}

/** The issue that a `towpath/` branch is named after. */
export function issueOfBranch(pull: PullFacts): number | undefined {
  return isTowpathBranch(pull) ? issueNamedIn(pull.head.ref) : undefined;
}

export function issueNamedIn(branch: string): number | undefined {
  return Number(/^towpath\/(\d{1,9})-/.exec(branch)?.[1]) || undefined;
}

/** The pull request that a merge group's branch or ref was made for. */
export function queuedPull(branch: string): number | undefined {
  return Number(/^(?:refs\/heads\/)?gh-readonly-queue\/.+\/pr-(\d+)-/.exec(branch)?.[1]) || undefined;
}
