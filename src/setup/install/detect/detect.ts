import { ADAPTERS } from "../../../runtime/agents/adapters.js";
import { folderProject } from "../../../runtime/journal/folder-project.js";
import { projectIntegration } from "../../../workflow/registry.js";
import { type Commands, detectCommands } from "./commands.js";
import { detectHosts } from "./hosts.js";
import { treeAt } from "./tree.js";

export interface Detected extends Commands {
  agent: string;
  /** The agent that Spec Kit was set up for, when Towpath has none of that name. */
  unknownAgent?: string;
  hosts: string[];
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
  const tree = treeAt(root);
  const integration = projectIntegration(folderProject(root))?.toLowerCase();
  const known = ADAPTERS.has(integration ?? "");
  return {
    ...detectCommands(tree),
    agent: (known ? integration : AGENT_FILES.find(([, ...files]) => tree.has(...files))?.[0]) ?? "claude",
    unknownAgent: known ? undefined : integration,
    hosts: detectHosts(tree),
    methods: [
      ...(tree.has(".specify/templates", ".specify/integration.json") ? (["Spec Kit"] as const) : []),
      ...(tree.has(".kiro/specs", ".kiro/steering") ? (["Kiro"] as const) : []),
    ],
  };
}
