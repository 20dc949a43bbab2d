import { posix } from "node:path";

export const WORKFLOWS = ".github/workflows";
export const WORKING_FILE = "towpath.yml";
export const RELAY_FILE = "towpath-relay.yml";
export const REVIEWS_FILE = "towpath-reviews.yml";
export const RELAY_FILES = [RELAY_FILE, REVIEWS_FILE];
export const WORKING_PATH = `${WORKFLOWS}/${WORKING_FILE}`;
/** Where the working file has its job. */
export const JOB = ["jobs", "towpath"];

export const OWN_FOLDER = ".github/towpath";
export const ACTION_FOLDER = `${OWN_FOLDER}/action`;
/** The action's code, below its folder. Linters, formatters and test runners pass over node_modules unasked. */
export const ACTION_CODE = "node_modules/towpath";
/** The workflow files as `init` last generated them: the common ancestor of the user's edits and the next upgrade. */
export const BASE_FOLDER = `${OWN_FOLDER}/base`;
export const RECORD_PATH = `${OWN_FOLDER}/install.json`;

/** Actions reads no file with this ending, so conflict markers in it break nothing. */
export const CONFLICT_ENDING = ".conflict";

/** A file that is there when the action that a step `uses` from the repository is whole. */
export function actionMarker(uses: string): string {
  const folder = posix.relative(".", uses);
  return posix.join(folder, folder === ACTION_FOLDER ? ACTION_CODE : "", "action.yml");
}

export const DEFAULT_REF_PREFIX = "refs/towpath";
export const PROTECTED_REF_PREFIX = "refs/heads/towpath-state";

/** Stands for every work branch when a filter or a rule is tried. */
export const SAMPLE_BRANCH = "towpath/1-change";
