import { cpSync, existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import gt from "semver/functions/gt.js";
import { CONFIG_PATH, type Config } from "../../config/config.js";
import { configJsonSchema } from "../../config/json-schema.js";
import { parseConfig } from "../../config/read-config.js";
import { ProblemError } from "../../problem.js";
import { replaceFile } from "../../runtime/journal/folder-files.js";
import { folderProject } from "../../runtime/journal/folder-project.js";
import { projectIntegration } from "../../workflow/registry.js";
import { projectCi } from "./actions-files.js";
import { type Choices, readRecord } from "./choices.js";
import { configFile, SCHEMA_FILE } from "./config-file.js";
import { type Detected, detect } from "./detect/detect.js";
import { ACTION_CODE, ACTION_FOLDER, OWN_FOLDER, RECORD_PATH } from "./layout.js";
import { type KeyNeed, keyNeeds } from "./secrets.js";
import { type UpgradeOutcome, upgradeWorkflow } from "./upgrade.js";
import { workflowFiles } from "./workflow-files.js";

export interface InitOptions {
  root: string;
  /** The package's `dist` folder. */
  dist: string;
  choices?: Choices;
}

export interface InitResult {
  files: UpgradeOutcome[];
  config: Config;
  keys: KeyNeed[];
  /** Absent when the project had its configuration already. */
  detected?: Detected;
}

const OWN_FILES = {
  ".gitignore": "# Whatever the project ignores, the action needs all its files.\n!*\n",
  ".gitattributes": "* linguist-generated\naction/** -diff -text\n",
};

/** Installs or upgrades Towpath's files in a project. Whatever can be refused is refused before anything is written. */
export function initProject({ root, dist, choices = {} }: InitOptions): InitResult {
  const project = folderProject(root);
  const { version } = JSON.parse(readFileSync(join(dist, "../package.json"), "utf8"));
  refuseDowngrade(readRecord(project)?.version, version);
  const existing = project.read(CONFIG_PATH);
  const detected = existing === undefined ? detect(root) : undefined;
  const text = detected ? configFile(detected) : (existing as string);
  const parsed = parseConfig(text);
  if ("problem" in parsed) throw new ProblemError(parsed.problem);
  const { config } = parsed;
  const keys = keyNeeds(config, projectIntegration(project));
  const workflows = workflowFiles({ dist, choices, config, ci: projectCi(project) });

  const files = [...workflows].flatMap(([name, wanted]) => upgradeWorkflow(root, name, wanted));
  // While a conflict stands, the workflow file may still run the repository's copy.
  if (!choices.uses || !files.some(({ did }) => did === "conflict")) files.push(...placeAction(root, dist, choices));
  if (detected) replaceFile(join(root, CONFIG_PATH), text);
  const json = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;
  for (const [name, content] of Object.entries({ ...OWN_FILES, [SCHEMA_FILE]: json(configJsonSchema()) }))
    replaceFile(join(root, OWN_FOLDER, name), content);
  replaceFile(join(root, RECORD_PATH), json({ ...choices, version }));
  return { files: [...files, { path: CONFIG_PATH, did: detected ? "wrote" : "kept" }], config, keys, detected };
}

function placeAction(root: string, dist: string, { uses }: Choices): UpgradeOutcome[] {
  const folder = join(root, ACTION_FOLDER);
  const wasThere = existsSync(folder);
  rmSync(folder, { recursive: true, force: true });
  if (uses) return wasThere ? [{ path: ACTION_FOLDER, did: "removed" }] : [];
  cpSync(join(dist, "action"), join(folder, ACTION_CODE), { recursive: true });
  const manifest = readFileSync(join(dist, "action/action.yml"), "utf8");
  replaceFile(join(folder, "action.yml"), manifest.replace(/^ *main: /m, `$&${ACTION_CODE}/`));
  return [{ path: ACTION_FOLDER, did: "wrote" }];
}

/** An older action could not read the runs that a newer one has saved. */
function refuseDowngrade(installed: string | undefined, version: string): void {
  if (!installed || !gt(installed, version)) return;
  throw new ProblemError({
    code: "install.newer",
    message: `The project has Towpath ${installed}, and this is ${version}. Nothing was written.`,
    next: `Upgrade the command line. To go back on purpose, lower the version in ${RECORD_PATH} first.`,
  });
}
