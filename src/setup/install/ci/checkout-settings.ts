import type { Config } from "../../../config/config.js";
import { findSecretNameFault } from "../../../config/variable-names.js";
import type { Tree } from "../detect/tree.js";
import { listSecrets } from "./expressions.js";
import type { JobPlan } from "./job-plan.js";
import type { CiStep } from "./jobs.js";

type Extra = keyof NonNullable<Config["checkout"]>;

/** What CI shows no need for. Fetching it would cost time and LFS bandwidth, or stop a run at a private submodule. */
export function findNeedlessExtras(tree: Tree, plans: JobPlan[]): Extra[] {
  const present: Extra[] = [
    ...(tree.has(".gitmodules") ? (["submodules"] as const) : []),
    ...(tree.text(".gitattributes").includes("filter=lfs") ? (["lfs"] as const) : []),
  ];
  return present.filter((extra) => !plans.some((plan) => mayFetch(plan, extra)));
}

function mayFetch({ job, commands }: JobPlan, extra: Extra): boolean {
  const sign = extra === "lfs" ? /\blfs\b/i : /submodule/i;
  const fetches = (step: CiStep): boolean =>
    isOwnCheckout(step) ? isAsked(step, extra) : sign.test(`${step.uses} ${step.run}`);
  return job.steps.some(fetches) || commands.some(({ lines }) => sign.test(lines.join()));
}

/** The secret with which these jobs check out submodules. */
export function findSubmoduleToken(tree: Tree, plans: JobPlan[]): string | undefined {
  if (!tree.has(".gitmodules")) return undefined;
  return plans
    .flatMap(({ job }) => job.steps)
    .filter((step) => isOwnCheckout(step) && isAsked(step, "submodules"))
    .flatMap(({ inputs }) => listSecrets(inputs.token ?? ""))
    .find((name) => !findSecretNameFault(name));
}

function isOwnCheckout({ uses = "", inputs }: CiStep): boolean {
  return uses.startsWith("actions/checkout@") && !/^[\w.-]+\/[\w.-]+$/.test(inputs.repository ?? "");
}

function isAsked({ inputs }: CiStep, extra: Extra): boolean {
  return !/^(false)?$/i.test(inputs[extra] ?? "");
}
