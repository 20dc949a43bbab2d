import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CONFIG_PATH } from "../config/config.js";

export interface InitOptions {
  root: string;
  /** The package's `dist` folder. */
  dist: string;
}

export interface Installed {
  written: string[];
  /** Files that were there already, with edits that may be the user's. */
  kept: string[];
  next: string[];
}

export const ACTION_FOLDER = ".github/towpath/action";

/** Installs the built action and the files that start it. Running it again replaces the action alone. */
export function initProject({ root, dist }: InitOptions): Installed {
  rmSync(join(root, ACTION_FOLDER), { recursive: true, force: true });
  cpSync(join(dist, "action"), join(root, ACTION_FOLDER), { recursive: true });
  const workflows = readdirSync(join(dist, "workflows")).map((name): [string, string] => [
    `.github/workflows/${name}`,
    readFileSync(join(dist, "workflows", name), "utf8"),
  ]);
  const installed: Installed = { written: [ACTION_FOLDER], kept: [], next: NEXT };
  mkdirSync(join(root, ".github/workflows"), { recursive: true });
  for (const [path, text] of [...workflows, [CONFIG_PATH, CONFIG] as const]) {
    if (existsSync(join(root, path))) installed.kept.push(path);
    else {
      writeFileSync(join(root, path), text);
      installed.written.push(path);
    }
  }
  return installed;
}

const CONFIG = `# Towpath reads this file from the default branch.
agent: claude

# Commands that install the project's dependencies. Only these reach the network.
# setup: [npm ci]

# The command that runs the project's checks.
# test: npm test
`;

const NEXT = [
  `Set \`setup\` and \`test\` in ${CONFIG_PATH}, then commit .github to the default branch.`,
  "Add the repository secret ANTHROPIC_API_KEY.",
  'Turn on Settings → Actions → General → "Allow GitHub Actions to create and approve pull requests".',
  "Label an issue `towpath`.",
];
