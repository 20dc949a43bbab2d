import { cpSync, existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import gt from "semver/functions/gt.js";
import { CONFIG_PATH, type Config } from "../../config/config.js";
import { configJsonSchema } from "../../config/json-schema.js";
import { parseConfig } from "../../config/read-config.js";
import { ProblemError } from "../../problem.js";
import { replaceFile } from "../../runtime/journal/folder-files.js";
import { folderProject } from "../../runtime/journal/folder-project.js";
import type { ProjectFiles } from "../../workflow/project-files.js";
import { projectIntegration } from "../../workflow/registry.js";
import { projectCi, workingJobIn } from "./actions-files.js";
import { type Choices, readRecord } from "./choices.js";
import { configFile, SCHEMA_FILE } from "./config-file.js";
import { type Detected, detect } from "./detect/detect.js";
import {
  ACTION_CODE,
  ACTION_FOLDER,
  BASE_FOLDER,
  OWN_FOLDER,
  RECORD_PATH,
  WORKING_FILE,
  WORKING_PATH,
} from "./layout.js";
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
  detected: Detected;
  /** The configuration was written from what was detected. Otherwise the project had one already. */
  isFirst: boolean;
  /** The job has the toolchain steps and services of the project's CI, and not the user's own. */
  followsCi: boolean;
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
  const detected = detect(root);
  const isFirst = existing === undefined;
  const text = existing ?? configFile(detected);
  const parsed = parseConfig(text);
  if ("problem" in parsed) throw new ProblemError(parsed.problem);
  const { config } = parsed;
  const keys = keyNeeds(config, projectIntegration(project));
  const followsCi = !hasOwnToolchains(project);
  const fromCi = followsCi ? { steps: detected.steps, services: detected.ci.services } : undefined;
  const workflows = workflowFiles({ dist, choices, config, ci: projectCi(project), fromCi });

  const files = [...workflows].flatMap(([name, wanted]) => upgradeWorkflow(root, name, wanted));
  // While a conflict stands, the workflow file may still run the repository's copy.
  if (!choices.uses || !files.some(({ did }) => did === "conflict")) files.push(...placeAction(root, dist, choices));
  if (isFirst) replaceFile(join(root, CONFIG_PATH), text);
  const json = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;
  for (const [name, content] of Object.entries({ ...OWN_FILES, [SCHEMA_FILE]: json(configJsonSchema()) }))
    replaceFile(join(root, OWN_FOLDER, name), content);
  replaceFile(join(root, RECORD_PATH), json({ ...choices, version }));
  files.push({ path: CONFIG_PATH, did: isFirst ? "wrote" : "kept" });
  return { files, config, keys, detected, isFirst, followsCi };
}

/** Whether the user has given the job steps or services, where `init` gave it none. CI's would only clash with them. */
function hasOwnToolchains(project: ProjectFiles): boolean {
  const hasParts = (path: string): boolean => {
    const working = workingJobIn(project.read(path));
    const isAdded = ({ uses = "" }): boolean => uses !== working?.uses && !uses.startsWith("actions/checkout@");
    return Boolean(working?.job.services || working?.job.steps?.some(isAdded));
  };
  return hasParts(WORKING_PATH) && !hasParts(`${BASE_FOLDER}/${WORKING_FILE}`);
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
