import type { Withheld } from "../engine/events.js";
import type { RunState } from "../engine/state.js";

interface WithheldReason {
  /** Follows the path and a colon. */
  why: string;
  /** What a person can do. Only these reasons are worth a notification; the others come up in many ordinary builds. */
  forPeople?: string;
  forAgent?: string;
  /** Whether it is worth one more call to the agent before the step ends. */
  warnsAgent?: boolean;
}

const MAX_LINES = 15;
const BRING_BACK = "If that work is wanted, bring it into the files of the current folder.";
export const FORCE_ADD =
  "To have a file committed that git ignores or that `setup` made, run `git add -f` on it by name.";

export const WITHHELD_REASONS: Record<Withheld["reason"], WithheldReason> = {
  protected: { why: "agents may not change it", forPeople: "If you want the change, commit it yourself." },
  "too-large": {
    why: "it is over GitHub's limit of 100 MiB",
    forPeople: "If it is needed, add it with Git LFS.",
    forAgent: "Remove it, and do without it.",
    warnsAgent: true,
  },
  secret: {
    why: "it holds one of the job's secrets",
    forPeople: "Replace that secret, and find out how a step came by it.",
  },
  filter: {
    why: "git must store it through a filter that Towpath does not run",
    forPeople: "If it is needed, commit it from a clone that has the filter, such as Git LFS or git-crypt.",
    forAgent:
      "Do not move it or change `.gitattributes` to get round that. Say in your summary what a person must add.",
    warnsAgent: true,
  },
  lfs: {
    why: "Git LFS did not take it",
    forPeople: "If it is needed, fix the cause, such as a used-up LFS budget, and ask for the file again.",
  },
  refused: {
    why: "git refuses it",
    forPeople: "If it is needed, ask for it in a form that git takes.",
    forAgent: "Give it a name and an encoding that git takes, or remove it.",
    warnsAgent: true,
  },
  submodule: {
    why: "it belongs to a submodule, which Towpath does not change",
    forPeople: "If it is needed, make the change in the submodule's repository and update the submodule yourself.",
    forAgent: "Put the work outside the submodule, or say in your summary what a person must change there.",
    warnsAgent: true,
  },
  "side-commit": {
    why: "the step left this change in its own git, and not in its files",
    forPeople: "If it is needed, see to it before the next run on this issue.",
    forAgent: `${BRING_BACK} Then delete that branch, stash or worktree.`,
    warnsAgent: true,
  },
  "dropped-commit": {
    why: "the step committed this change, then moved away from it",
    forAgent: BRING_BACK,
    warnsAgent: true,
  },
  "damaged-git": { why: "the step's own commits could not be read" },
  outside: { why: "a worktree outside the project's folder, whose uncommitted files are not kept" },
  "newly-ignored": {
    why: "the step changed `.gitignore`, which now hides it",
    forAgent: "That is right for build output. If it is source, stop ignoring it.",
    warnsAgent: true,
  },
  ignored: { why: "git ignores it" },
  "set-up": {
    why: "`setup` made it, and the step did not add it to git",
    forAgent: `If you edited it by hand, change what it is made from instead. ${FORCE_ADD}`,
    warnsAgent: true,
  },
  package: {
    why: "it belongs to installed packages, which are never committed",
    forAgent: "Change the manifest and the lock file instead, or use the package manager's way to patch a package.",
    warnsAgent: true,
  },
  special: { why: "git cannot store a socket, pipe or device" },
  "nested-repository": { why: "a repository of its own, whose files are committed without its history" },
};

/** One line, such as "`dist/` (40 files): git ignores it." `quote` makes a name or git's own words safe to show. */
export function describeWithheld(entry: Withheld, quote = (text: string): string => `\`${text}\``): string {
  const { path, reason, count, text } = entry;
  const files = count === undefined ? "" : ` (${count} files)`;
  const detail = text === undefined || reason === "protected" ? "" : ` (${quote(text)})`;
  return `${quote(path)}${files}: ${WITHHELD_REASONS[reason].why}${detail}.`;
}

export function describeForAgent(entry: Withheld): string {
  return ["Not committed:", describeWithheld(entry), WITHHELD_REASONS[entry.reason].forAgent].filter(Boolean).join(" ");
}

/** All that the run's steps have left out and none has committed since, each once. What needs attention comes first. */
export function listWithheld({ visits, lastWork }: RunState): Withheld[] {
  const works = [...visits.values()].flatMap(({ work }) => work ?? []);
  const entries = new Map<string, Withheld>();
  for (const { withheld = [] } of lastWork.values()) {
    for (const entry of withheld) entries.set(`${entry.path}\0${entry.commit}`, entry);
  }
  for (const { changed, withheld = [] } of works) {
    for (const path of changed) entries.delete(`${path}\0undefined`);
    for (const entry of withheld) entries.set(`${entry.path}\0${entry.commit}`, entry);
  }
  const rank = ({ reason, count }: Withheld): number => (WITHHELD_REASONS[reason].forPeople ? 0 : count ? 2 : 1);
  return [...entries.values()].sort((a, b) => rank(a) - rank(b));
}

/** For a later agent, which may have to explain a check that fails without one of these. */
export function buildWithheldSection(state: RunState): string {
  const all = listWithheld(state).filter(({ reason }) => reason !== "secret");
  if (all.length === 0) return "";
  const lines = shorten(all.map((entry) => describeWithheld(entry))).map((line) => `- ${line}`);
  return `# Left out of the commits\n\nEarlier steps wrote these, but a new clone does not have them, so nothing may depend on them. ${FORCE_ADD}\n\n${lines.join("\n")}`;
}

/** For the command line, where a commit that is set aside never moves. */
export function listWithheldLines(withheld: readonly Withheld[]): string[] {
  const describeKept = ({ commit }: Withheld): string => (commit ? ` It is kept as commit ${commit}.` : "");
  return shorten(withheld.map((entry) => `Not committed: ${describeWithheld(entry)}${describeKept(entry)}`));
}

function shorten(lines: readonly string[]): string[] {
  const more = lines.length - MAX_LINES;
  return [...lines.slice(0, MAX_LINES), ...(more > 0 ? [`And ${more} more.`] : [])];
}
