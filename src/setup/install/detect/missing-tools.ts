import { parse as parseJson } from "jsonc-parser";
import type { ToolchainStep } from "../ci/known-actions.js";
import type { Tree } from "./tree.js";

type Provider = string | ToolchainStep;

const each = (names: string, provide: (name: string) => Provider): [string, Provider][] =>
  names.split(" ").map((name) => [name, provide(name)]);

/** Programs that GitHub's runners lack, with a command for set-up or a step for the job. */
const TOOLS: [program: string, provider: Provider][] = [
  ["flutter", { uses: "subosito/flutter-action@v2", with: { channel: "stable" } }],
  ["dart", { uses: "dart-lang/setup-dart@v1" }],
  ["deno", { uses: "denoland/setup-deno@v2" }],
  ["just", { uses: "extractions/setup-just@v3" }],
  ...each("nextest hack llvm-cov tarpaulin make insta", (name) => ({
    uses: "taiki-e/install-action@v2",
    with: { tool: `cargo-${name}` },
  })).map(([name, step]): [string, Provider] => [`cargo ${name}`, step]),
  ...each("uv poetry pdm pipenv hatch tox nox", (name) => `pipx install ${name}`),
  ...each("pnpm bun", (name) => `npm install --global ${name}`),
  ["melos", "dart pub global activate melos"],
  ["very_good", "dart pub global activate very_good_cli"],
  ["task", "go install github.com/go-task/task/v3/cmd/task@latest"],
  ["mage", "go install github.com/magefile/mage@latest"],
  ["gotestsum", "go install gotest.tools/gotestsum@latest"],
  ["gotestfmt", "go install github.com/gotesttools/gotestfmt/v2/cmd/gotestfmt@latest"],
];

export interface ToolUse {
  /** Each program that is started, with its arguments. */
  started: string[];
  /** The commands that may install one. */
  installs: string[];
  steps: ToolchainStep[];
}

/** What installs the programs that the commands start and nothing provides, however CI came by them. */
export function findMissingTools(
  tree: Tree,
  { started, installs, steps }: ToolUse,
): { setup: string[]; steps: ToolchainStep[] } {
  const starts = (program: string): boolean => started.some((line) => `${line} `.startsWith(`${program} `));
  // `pnpm install` does not install pnpm, so a command's own program does not count.
  const installed = installs.map((line) =>
    /^corepack (enable|prepare)/.test(line) ? "pnpm" : line.replace(/^\S+/, ""),
  );
  const providers = [...installed, JSON.stringify(steps)].join("\n");
  const isProvided = (program: string): boolean =>
    new RegExp(`(?<![a-z])${program.replace("cargo ", "")}(?![a-z])`).test(providers) ||
    (program === "dart" && (starts("flutter") || providers.includes("flutter")));
  const missing = TOOLS.filter(([program]) => starts(program) && !isProvided(program)).map(([, provider]) => provider);
  const pinned = /^(pnpm|bun)@\d[\w.-]*/.exec(String(parseJson(tree.text("package.json"))?.packageManager));
  const pin = (command: string): string =>
    pinned ? command.replace(`global ${pinned[1]}`, `global ${pinned[0]}`) : command;
  return {
    setup: missing.filter((one) => typeof one === "string").map(pin),
    steps: missing.filter((one) => typeof one !== "string"),
  };
}
