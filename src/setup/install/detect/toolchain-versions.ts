import type { ToolchainStep } from "../ci/known-actions.js";
import type { Stack } from "./commands.js";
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
 * Steps for the stacks whose toolchain CI may get from an action or a workflow that `init` cannot read. The version
 * comes from the `inputs` that CI gave those, else from the project's version file.
 */
export function guessToolchains(
  tree: Tree,
  stacks: Stack[],
  inputs: string[],
  steps: ToolchainStep[],
): ToolchainStep[] {
  const actions = new Set(stacks.flatMap((stack) => SETUP_ACTIONS[stack] ?? []));
  return [...actions].flatMap(({ tool, uses, files, more }) => {
    if (JSON.stringify(steps).includes(`setup-${tool}`)) return [];
    const named = new RegExp(String.raw`\b${tool}(?:[-_]versions?)?[=@](\d[\d.x]*|lts/\*)$`);
    const version = inputs.map((input) => named.exec(input)?.[1]).find(Boolean);
    const file = files.find((name) => tree.has(name));
    if (version) return { uses, with: { [`${tool}-version`]: version, ...more } };
    if (file) return { uses, with: { [`${tool}-version-file`]: file, ...more } };
    // The runner's own Ruby has no Bundler.
    return tool === "ruby" ? { uses, with: { "ruby-version": tree.has(".ruby-version") ? "default" : "ruby" } } : [];
  });
}
