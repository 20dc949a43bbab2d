/** What a ref under the prefix holds. The names are listed in docs/stored-format.md. */
export type HiddenRef =
  | { kind: "journal"; number: number }
  | { kind: "sessions"; number: number }
  /** Work that the branch would not take. */
  | { kind: "unpushed"; number: number; runId: string }
  /** The commits of an isolated fan-out item. */
  | { kind: "worktree"; number: number; runId: string; worktree: string };

/** The name under the prefix. */
export function hiddenRefName(ref: HiddenRef): string {
  switch (ref.kind) {
    case "journal":
      return `runs/${ref.number}`;
    case "sessions":
      return `sessions/${ref.number}`;
    case "unpushed":
      return `work/${ref.number}/${ref.runId}/unpushed`;
    case "worktree":
      return `work/${ref.number}/${ref.runId}/item-${ref.worktree}`;
  }
}

/** Undefined for a name that is not Towpath's. */
export function parseHiddenRef(name: string): HiddenRef | undefined {
  const [, folder, thread] = /^(runs|sessions)\/(\d+)$/.exec(name) ?? [];
  if (folder) return { kind: folder === "runs" ? "journal" : "sessions", number: Number(thread) };
  const [, owner, runId, worktree] = /^work\/(\d+)\/([^/]+)\/(?:unpushed|item-(.*))$/.exec(name) ?? [];
  if (!runId) return undefined;
  const run = { number: Number(owner), runId };
  return worktree === undefined ? { kind: "unpushed", ...run } : { kind: "worktree", ...run, worktree };
}

export function hasWorktreeRefs(refs: Readonly<Record<string, string | undefined>>): boolean {
  return Object.entries(refs).some(([name, commit]) => commit && parseHiddenRef(name)?.kind === "worktree");
}

export function journalRef(refPrefix: string, number: number): string {
  return `${refPrefix}/${hiddenRefName({ kind: "journal", number })}`;
}
