import { ADAPTERS } from "../../../runtime/agents/adapters.js";
import { folderProject } from "../../../runtime/journal/folder-project.js";
import { projectIntegration } from "../../../workflow/registry.js";
import { listOwnWorkflows } from "../actions-files.js";
import { type CiReading, readCi } from "../ci/read-ci.js";
import { type Proposal, propose } from "./proposal.js";
import { treeAt } from "./tree.js";

export interface Detected extends Proposal {
  agent: string;
  /** The agent that Spec Kit was set up for, when Towpath has none of that name. */
  unknownAgent?: string;
  ci: CiReading;
  methods: ("Spec Kit" | "Kiro")[];
}

/** AGENTS.md is no sign of any one agent, so it comes last. */
const AGENT_FILES = [
  ["claude", "CLAUDE.md", ".claude"],
  ["codex", ".codex"],
  ["gemini", "GEMINI.md", ".gemini"],
  ["opencode", "opencode.json", "opencode.jsonc", ".opencode"],
  ["copilot", ".github/copilot-instructions.md"],
  ["codex", "AGENTS.md"],
] as const;

export function detect(root: string): Detected {
  const [tree, project] = [treeAt(root), folderProject(root)];
  const integration = projectIntegration(project)?.toLowerCase();
  const known = ADAPTERS.has(integration ?? "");
  const specs = tree.enter(".kiro/specs");
  const methods = [
    ...(tree.has(".specify/templates", ".specify/integration.json") ? (["Spec Kit"] as const) : []),
    // Kiro's workflow builds from a spec that is there already, and steering files are none.
    ...(specs.listFolders().some((name) => specs.enter(name).named(/\.md$/).length > 0) ? (["Kiro"] as const) : []),
  ];
  // That workflow runs new tests before their code exists, when a type check would fail ahead of them.
  const ci = readCi(tree, listOwnWorkflows(project), { withLint: methods[0] !== "Kiro" });
  return {
    ...propose(tree, ci),
    agent: (known ? integration : AGENT_FILES.find(([, ...files]) => tree.has(...files))?.[0]) ?? "claude",
    unknownAgent: known ? undefined : integration,
    methods,
    ci,
  };
}
