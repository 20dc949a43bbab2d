import { NO_USAGE } from "../../src/engine/state.js";
import { convergeFiles } from "../methods/tasks/converge-project.js";
import { SPEC_KIT } from "../playground/scripted/spec-kit-files.js";
import { Story } from "../playground/story.js";
import { type MemoryAgent, startMemoryStage } from "./memory-stage.js";

export interface Call {
  role: string;
  prompt: string;
}

/** What goes wrong, or takes another way. */
export interface Twists {
  /** This role asks a question, until it has an answer. */
  asks?: string;
  /** This role's first visit ends without its files. */
  idles?: string;
  /** So many reviews reject, and so many runs of the project's checks fail. */
  rejections?: number;
  failingChecks?: number;
  /** So many analyses find a mismatch. */
  mismatches?: number;
  /** This role at first says that there is nothing to do. */
  findsNothing?: string;
  /** The Builder changes nothing in answer to a rejection. */
  keepsCode?: boolean;
  hasScreen?: boolean;
  labels?: string[];
  config?: object;
}

const FOLDER = "specs/001-search-notes-by-title";
export const CODE = "src/search.js";

const SPEC = `# Search

### User Story 1 - Find a note (Priority: P1)

**Acceptance Scenarios**:

1. **Given** notes, **When** I search, **Then** I see those that match.

## Requirements

- **FR-001**: Search MUST find notes by title.
`;

const FIRST_TEXTS: Record<string, string> = {
  "spec.md": SPEC,
  "tasks.md": `# Tasks\n\n## Phase 1: User Story 1\n\n- [ ] T001 [US1] Write \`${CODE}\`\n`,
  "search.md": "# Checklist\n\n- [ ] CHK001 Is an empty search specified?\n- [ ] CHK002 Is the order specified?\n",
};

/** For the steps whose prompt names no single file. */
const FILES_OF_ROLES: Record<string, string> = {
  checklist: `${FOLDER}/checklists/search.md`,
  recheck: `${FOLDER}/plan.md`,
  fix: `${FOLDER}/plan.md`,
  change: `${FOLDER}/plan.md`,
};

const QUESTION = { text: "Which order?", options: ["As stored", "By title"], recommended: 1 };
const MISMATCH = { file: "plan.md", problem: "It has two names.", fix: "Use one." };
const result = (value: object) => `<towpath-result>${JSON.stringify(value)}</towpath-result>`;

/**
 * Plays every role of the catalog's workflows but the judge's. As a careful agent would, it leaves a file alone that is
 * right already. It adds each `wish-N` of its prompt to its file.
 */
function playCatalog(calls: Call[], twists: Twists): MemoryAgent {
  const count = (role: string) => calls.filter((call) => call.role === role).length;
  let idleIn: string | undefined;
  return ({ prompt, written, read, folder }) => {
    const named = /^- You must write: `([^`*]+)`/m.exec(prompt)?.[1];
    const byFile = { "spec.md": "spec", "plan.md": "planner", "tasks.md": "tasks" }[named?.split("/").at(-1) ?? ""];
    const role = /^# Role: (\w+)/m.exec(prompt)?.[1]?.toLowerCase() ?? byFile ?? "builder";
    calls.push({ role, prompt });
    const between = (tag: string) => new RegExp(`<${tag}[^>]*>\\n([^]*?)\\n</${tag}>`).exec(prompt)?.[1] ?? "";
    const isAnswered = prompt.includes(`Q: ${QUESTION.text}`);
    switch (role) {
      case "describe":
        return result({ title: "Search", body: "Adds a search." });
      case "goal":
        return result({ met: true, reason: "It is so." });
      case "qa": {
        const met = count("qa") > (twists.rejections ?? 0);
        const criteria = [{ id: "1", text: "It finds notes.", met, evidence: "The test." }];
        return result({ verdict: met ? "approved" : "rejected", summary: "Read it.", criteria, findings: [] });
      }
      case "clarify":
        return result({ questions: twists.asks === role && count(role) === 1 ? [QUESTION] : [] });
      case "screens":
        return result({ requirements: twists.hasScreen ? ["FR-001"] : [] });
      case "analyze":
        return result({ mismatches: count(role) <= (twists.mismatches ?? 0) ? [MISMATCH] : [], questions: [] });
      case "converge":
        return result({ checked: between("requirements").split(", "), findings: [] });
    }
    if (role === twists.asks && !isAnswered)
      return `<towpath-questions>${JSON.stringify([QUESTION])}</towpath-questions>`;
    if (role === twists.findsNothing && count(role) === 1)
      return "<towpath-nothing-to-do>It is there.</towpath-nothing-to-do>";
    // Each job has a checkout of its own, and the step is tried more than once in it.
    if (role === twists.idles) idleIn ??= folder;
    if (role === twists.idles && idleIn === folder) return "Done.";

    const path = FILES_OF_ROLES[role] ?? named ?? CODE;
    const before = read(path);
    const wishes = [...new Set(prompt.match(/wish-\d+/g))].filter((wish) => !before?.includes(wish));
    const hasFindings =
      role === "builder" && !twists.keepsCode && count("qa") > 0 && count("qa") <= (twists.rejections ?? 0);
    const added = [...wishes, ...(role === "answers" || hasFindings ? [`Pass ${calls.length}`] : [])];
    const text =
      (before ?? FIRST_TEXTS[path.split("/").at(-1) as string] ?? "First version.\n") +
      added.map((line) => `\n${line}\n`).join("");
    if (text !== before) written[path] = text;
    if (role !== "implement") return "Done.";
    const ids = between("tasks").match(/^- T\d+/gm) ?? [];
    return result({
      tasks: ids.map((id) => ({
        id: id.slice(2),
        outcome: text === before ? "no-change-needed" : "built",
        note: "Done.",
      })),
    });
  };
}

/** An issue on a stage in memory that can take any of the catalog's workflows but `evidence`. It has no label yet. */
export async function openCatalogStory(twists: Twists = {}) {
  const calls: Call[] = [];
  let time = Date.now();
  const shell = (script: string) => {
    if (script !== "npm test") return 0;
    calls.push({ role: "checks", prompt: "" });
    return calls.filter(({ role }) => role === "checks").length <= (twists.failingChecks ?? 0) ? 1 : 0;
  };
  const stage = startMemoryStage({ test: "npm test", ...twists.config }, playCatalog(calls, twists), {
    files: { ...convergeFiles(), ...SPEC_KIT, ".specify/memory/constitution.md": "# Test it.\n" },
    now: () => time,
    shell,
    usage: { ...NO_USAGE, calls: 1 },
    onDisk: true,
  });
  const story = await Story.open(stage, { labels: twists.labels });
  const skip = (seconds: number) => {
    time += seconds * 1000;
  };
  return { story, calls: () => calls, skip };
}
