import { Lru } from "toad-cache";
import type { Config } from "../../config/config.js";
import { rulesFor } from "../../config/gate-rules.js";
import { inSamePackage } from "../../config/packages.js";
import type { GateRequest } from "../../engine/events.js";
import type { Posted } from "../../engine/gates/binding.js";
import { REWRITTEN } from "../../engine/staleness/outdated.js";
import type { Visit } from "../../engine/state.js";
import { workflowIdsOf } from "../../engine/step-keys.js";
import { STEP_TYPES } from "../../methods/step-registry.js";
import type { Version } from "../../runtime/git/coverage.js";
import { showablePatch } from "../../runtime/git/dropped.js";
import type { RepositoryReader } from "../../runtime/git/repository.js";
import { type Loaded, loadBundle, type Refused } from "../../workflow/load.js";
import { type ApproverRules, allSteps, type Covers, type GateStep, type Workflow } from "../../workflow/model.js";
import { defaultTip } from "../client/default-branch.js";
import type { Difference } from "../render/view.js";
import { requireClone, type ThreadServices } from "../services.js";
import { findComment } from "./comments.js";
import type { CurrentRun } from "./current-run.js";
import type { Announcement } from "./events.js";
import type { ThreadReader } from "./reader.js";
import type { RunOnGitHub, Thread } from "./state.js";

/** The announcements that people could have seen, with their positions in GitHub's order. */
export function postedAnnouncements({ onGitHub, delivered }: Thread, reader: ThreadReader): (Announcement & Posted)[] {
  return (onGitHub?.announcements ?? []).flatMap((announcement) => {
    const comment = delivered.get(announcement.key) ?? findComment(reader, announcement.key);
    return comment ? { ...announcement, moment: { at: comment.at, commentId: comment.id } } : [];
  });
}

/** A commit with the base that its diff was last shown against. */
export function findShownVersion({ announcements }: RunOnGitHub, commit: string): Version {
  return { commit, fork: announcements.findLast((shown) => shown.commit === commit)?.fork };
}

const MAX_PATCHED_FILES = 20;

/** What changed between a version and the branch as it is now. */
export async function differenceOf(
  repository: RepositoryReader,
  { branch, onGitHub }: CurrentRun,
  from: string,
  covers: Covers<string> | undefined,
  fork = findShownVersion(onGitHub, from).fork,
): Promise<Difference | undefined> {
  const to = branch.shown;
  if (to === undefined || branch.rewrites.hasDropped(branch.base)) return undefined;
  const files = await branch.target.changedSince({ commit: from, fork }, to, covers);
  if (files[0] === REWRITTEN) return undefined;
  const clone = requireClone(repository);
  // Before there was a branch, the run had changed nothing.
  const start = (from === fork && (await branch.target.forkOf(to))) || from;
  const patch = await showablePatch(clone, { from: start, to }, files.slice(0, MAX_PATCHED_FILES));
  const byBase = from === fork ? [] : await branch.target.changedByBase({ commit: from, fork }, covers);
  return { from: start, to, files, patch, byBase };
}

/** The App asks at every decision, and most repositories use the same few workflows. */
const loaded = new Lru<Loaded | Refused>(50);

/** Who may decide a gate, by the default branch as it is now. If the gate is no longer there, its old rules hold. */
export function liveRules(
  services: Pick<ThreadServices, "api" | "repository" | "defaultBranch" | "catalog">,
  current: CurrentRun,
  gate: Visit,
  config: Config,
): Promise<ApproverRules> {
  const { approvers } = gate.request as GateRequest;
  const workflowIds = workflowIdsOf(current.run.state, gate);
  return liveRulesOfStep(services, current, { id: gate.stepId, approvers, workflowIds }, config);
}

/** The same for a gate that the run need not have reached. */
export async function liveRulesOfStep(
  services: Pick<ThreadServices, "api" | "repository" | "defaultBranch" | "catalog">,
  { bundle, run }: CurrentRun,
  gate: { id: string; approvers: ApproverRules; workflowIds: readonly string[] },
  config: Config,
): Promise<ApproverRules> {
  const { files, version } = await services.repository.rules(await defaultTip(services));
  const { id: root } = bundle.root;
  const key = JSON.stringify([services.catalog.folder, version, root]);
  const live =
    loaded.get(key) ?? loadBundle({ id: root }, { project: files, catalog: services.catalog.files }, STEP_TYPES);
  loaded.set(key, live);
  const { approvers, workflowIds } = gate;
  const workflow = workflowIds.at(-1);
  const now =
    "bundle" in live
      ? [live.bundle.root, ...live.bundle.callees.values()].find(({ id }) => id === workflow)
      : undefined;
  const own = (now && gateIn(now, gate.id)?.approvers) ?? approvers;
  return rulesFor(inSamePackage(config, run.state), workflowIds, gate.id, own);
}

function gateIn(workflow: Workflow, id: string): GateStep | undefined {
  return [...allSteps(workflow.steps)].find((step): step is GateStep => step.type === "gate" && step.id === id);
}
