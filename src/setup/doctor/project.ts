import type { Config } from "../../config/config.js";
import type { Env } from "../../runtime/git/git.js";
import type { Where } from "../../workflow/project-files.js";
import type { WorkingJob } from "../install/actions-files.js";
import type { Choices } from "../install/choices.js";

/** The project's files as they are on this computer. */
export interface Project {
  root: string;
  env: Env;
  where: Where;
  config: Config;
  working: WorkingJob;
  record?: Choices & { version: string };
}
