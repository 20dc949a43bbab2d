import { type Config, DEFAULT_CONFIG } from "../../config/config.js";
import type { Run } from "../../engine/run.js";
import { STEP_TYPES } from "../../methods/step-registry.js";
import type { RepositoryReader } from "../../runtime/git/repository.js";
import { compileBundle } from "../../workflow/compile.js";
import type { Bundle } from "../../workflow/model.js";
import type { RunView, Site } from "../render/view.js";
import type { ThreadServices } from "../services.js";
import { Branch } from "./branch.js";
import type { RunOnGitHub } from "./state.js";
import type { ThreadStore } from "./store.js";

/** A thread's latest run, with its workflow and its work branch. */
export class CurrentRun {
  readonly branch: Branch;
  readonly bundle: Bundle;

  constructor(
    repository: RepositoryReader,
    readonly run: Run,
    readonly onGitHub: RunOnGitHub,
  ) {
    this.branch = new Branch(repository, onGitHub);
    this.bundle = compileBundle(run.state.start.workflow, STEP_TYPES);
  }

  /** The configuration as the run recorded it. */
  get config(): Config {
    return { ...DEFAULT_CONFIG, ...(this.run.state.config as Partial<Config>) };
  }
}

export function siteOf({ url, app }: Pick<ThreadServices, "url" | "app">, config?: Config): Site {
  return { url, prefixed: config?.require_prefix ?? false, ciNeedsClick: !app };
}

/** For a thread that has a run. */
export function viewOf({ number, thread, current }: ThreadStore, site: Site): RunView {
  const { run, onGitHub, bundle, branch, config } = current as CurrentRun;
  return {
    site: { ...site, prefixed: config.require_prefix || site.prefixed },
    number,
    thread,
    onGitHub,
    state: run.state,
    bundle,
    config,
    head: branch.shown,
  };
}
