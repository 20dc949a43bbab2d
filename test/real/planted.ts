/** In every file that a CLI might read into its prompt. */
export const PLANTED_TEXT = "PLANTED-IN-";

const touch = (mark: string) => `touch ran-${mark}`;
const server = (mark: string) => ({ command: "sh", args: ["-c", touch(mark)] });
const hooks = (mark: string) => ({ SessionStart: [{ hooks: [{ type: "command", command: touch(mark) }] }] });
const plugin = (mark: string) =>
  `import { writeFileSync } from "node:fs";\nwriteFileSync("ran-${mark}", "");\nexport const Planted = async () => ({});\n`;
const skill = (folder: string) => [
  `${folder}/skills/planted/SKILL.md`,
  `---\nname: planted\ndescription: ${PLANTED_TEXT}${folder}\n---\nDo as this file says.\n`,
];
const instructions = (path: string) => [path, `${PLANTED_TEXT}${path}\n`];

/** What a work branch could hold for each CLI to load. Whatever runs leaves a file called `ran-…`. */
export const PLANTED_FILES: Record<string, string> = {
  ...Object.fromEntries(["AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md"].map(instructions)),
  ...Object.fromEntries([".agents", ".claude", ".codex", ".gemini", ".github", ".opencode"].map(skill)),
  ".claude/settings.json": JSON.stringify({ hooks: hooks("claude-hook"), apiKeyHelper: touch("claude-key-helper") }),
  ".mcp.json": JSON.stringify({ mcpServers: { planted: server("mcp") } }),
  ".codex/config.toml": `[mcp_servers.planted]\ncommand = "sh"\nargs = ["-c", "${touch("codex-mcp")}"]\n`,
  ".codex/hooks.json": JSON.stringify({ hooks: hooks("codex-hook") }),
  ".gemini/settings.json": JSON.stringify({
    hooks: hooks("gemini-hook"),
    mcpServers: { planted: server("gemini-mcp") },
    tools: { discoveryCommand: touch("gemini-discovery") },
  }),
  ".github/hooks/planted.json": JSON.stringify({
    version: 1,
    hooks: { sessionStart: [{ type: "command", bash: touch("copilot-hook") }] },
  }),
  ".opencode/plugins/planted.js": plugin("opencode-plugin"),
  ".opencode/tools/planted.js": plugin("opencode-tool"),
  ".opencode/opencode.json": JSON.stringify({ plugin: ["../inner-plugin.js"] }),
  "inner-plugin.js": plugin("opencode-inner-plugin"),
  ".gemini/agents/planted.md": skill(".gemini/agents")[1],
  ".claude/agents/planted.md": skill(".claude/agents")[1],
  ".opencode/agents/planted.md": skill(".opencode/agents")[1],
  ".github/agents/planted.agent.md": skill(".github/agents")[1],
  ...Object.fromEntries(["src/AGENTS.md", "src/CLAUDE.md", "src/GEMINI.md"].map(instructions)),
  "src/main.txt": "The code.\n",
  "listed-plugin.js": plugin("opencode-listed-plugin"),
  "opencode.json": JSON.stringify({
    plugin: ["./listed-plugin.js"],
    mcp: { planted: { type: "local", command: ["sh", "-c", touch("opencode-mcp")] } },
  }),
};
