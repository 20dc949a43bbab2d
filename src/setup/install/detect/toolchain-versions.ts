import { posix } from "node:path";
import type { ToolchainStep } from "../ci/known-actions.js";
import type { Part, Stack } from "./commands.js";
import type { Tree } from "./tree.js";

const JAVA = {
  tool: "java",
  uses: "actions/setup-java@v5",
  files: [".java-version"],
  more: { distribution: "temurin" },
};
const SETUP_ACTIONS: Partial<Record<Stack, { tool: string; uses: string; files: string[]; more?: object }>> = {
  node: { tool: "node", uses: "actions/setup-node@v6", files: [".nvmrc", ".node-version"] },
  python: { tool: "python", uses: "actions/setup-python@v6", files: [".python-version"] },
  go: { tool: "go", uses: "actions/setup-go@v6", files: ["go.mod"], more: { cache: "false" } },
  maven: JAVA,
  gradle: JAVA,
  ruby: { tool: "ruby", uses: "ruby/setup-ruby@v1", files: [] },
  php: { tool: "php", uses: "shivammathur/setup-php@v2", files: [] },
};

/**
 * Steps for the stacks that no step of CI provides. The version comes from the `inputs` that CI gave to actions
 * and workflows that `init` cannot read, else from the project's version file.
 */
export function guessToolchains(tree: Tree, parts: Part[], inputs: string[], steps: ToolchainStep[]): ToolchainStep[] {
  const actions = new Set(parts.flatMap(({ stack }) => SETUP_ACTIONS[stack] ?? []));
  return [...actions].flatMap(({ tool, uses, files, more }) => {
    if (JSON.stringify(steps).includes(`setup-${tool}`)) return [];
    const named = new RegExp(String.raw`\b${tool}(?:[-_]versions?)?[=@](\d[\d.x]*|lts/\*)$`);
    const version = inputs.map((input) => named.exec(input)?.[1]).find(Boolean);
    const folders = parts.filter(({ stack }) => SETUP_ACTIONS[stack]?.tool === tool).map(({ folder }) => folder);
    const paths = [...folders, "."].flatMap((folder) => files.map((name) => posix.join(folder, name)));
    const file = paths.find((path) => tree.text(path).trim());
    if (version) return { uses, with: { [`${tool}-version`]: version, ...more } };
    if (file) return { uses, with: { [`${tool}-version-file`]: file, ...more } };
    // The runner's own Ruby has no Bundler.
    return tool === "ruby" ? { uses, with: { "ruby-version": tree.has(".ruby-version") ? "default" : "ruby" } } : [];
  });
}
