import { type Config, DEFAULT_CONFIG } from "../../config/config.js";
import type { Run } from "../../engine/run.js";
import { STEP_TYPES } from "../../methods/step-registry.js";
import { compileBundle } from "../../workflow/compile.js";
import type { Bundle } from "../../workflow/model.js";
import type { RunView, Site } from "../render/view.js";
import type { ThreadServices } from "../services.js";
import { Branch } from "./branch.js";
import { Rewrites } from "./rewrites.js";
import type { RunOnGitHub } from "./state.js";
import type { ThreadStore } from "./store.js";
import { Target } from "./target.js";

/** A thread's latest run, with its workflow and its work branch. */
export class CurrentRun {
  readonly branch: Branch;
  readonly bundle: Bundle;

  constructor(
    services: ThreadServices,
    store: ThreadStore,
    readonly run: Run,
    readonly onGitHub: RunOnGitHub,
  ) {
    const { repository } = services;
    const target = new Target(services, onGitHub, (event) => store.record(event));
    this.branch = new Branch(repository, onGitHub, target, new Rewrites(repository, store));
    this.bundle = compileBundle(run.state.start.workflow, STEP_TYPES);
  }

  /** The configuration as the run recorded it. */
  get config(): Config {
    return { ...DEFAULT_CONFIG, ...(this.run.state.config as Partial<Config>) };
  }
}

export function siteOf(
  { url, app, defaultBranch, refPrefix }: Pick<ThreadServices, "url" | "app" | "defaultBranch" | "refPrefix">,
  config?: Config,
): Site {
  return { url, defaultBranch, refPrefix, prefixed: config?.require_prefix ?? false, ciNeedsClick: !app };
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
