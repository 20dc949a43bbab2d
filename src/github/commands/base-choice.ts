import { CONFIG_PATH, type Config } from "../../config/config.js";
import type { Problem } from "../../problem.js";
import type { Workflow } from "../../workflow/model.js";
import { code } from "../render/inert.js";
import { command, type Site } from "../render/view.js";
import type { ThreadServices } from "../services.js";
import type { Placement, StartRequest } from "../thread/events.js";
import type { BranchChoice } from "./placement.js";

/** The argument of `/run` that chooses the base. A workflow's own input of that name comes first. */
const BASE_ARGUMENT = "base";

type Services = Pick<ThreadServices, "repository" | "refPrefix">;

/** What git takes in no branch's name. Some of it would have another meaning in a fetch. */
const NOT_A_NAME = /[\p{Cc} ~^:?*[\\]|\.\.|@\{|\/\/|(^|\/)\.|\.lock(\/|$)|^[-/]|[./]$|^$/u;

interface Start {
  request: StartRequest;
  config: Config;
  workflow: Workflow;
  choice: BranchChoice;
}

interface ChosenBase {
  placement: Pick<Placement, "base" | "chosenBase">;
  /** What is left of the typed arguments for the workflow. */
  inputs: Record<string, string>;
  note?: string;
}

/** The branch that a new run starts from and merges into. A pull request keeps its own. */
export async function chooseBase(
  services: Services,
  site: Site,
  { request, config, workflow, choice }: Start,
): Promise<ChosenBase | { problem: Problem }> {
  const isBase = ([name]: [string, string]): boolean => name.toLowerCase() === BASE_ARGUMENT;
  const isOwnInput = workflow.inputs.has(BASE_ARGUMENT);
  const given = Object.entries(request.inputs);
  const typed = isOwnInput ? undefined : given.findLast(isBase)?.[1];
  const inputs = isOwnInput ? request.inputs : Object.fromEntries(given.filter((one) => !isBase(one)));
  if (choice.pull) {
    const agrees = typed === undefined || listSpellings(typed).includes(choice.base);
    return agrees ? { placement: { base: choice.base }, inputs } : { problem: otherBaseProblem(choice.base) };
  }
  const wanted = typed ?? config.base;
  const found = wanted === undefined ? choice : await findBase(services, site, wanted, typed !== undefined);
  if ("problem" in found) return found;
  const note = `\`base\` went to the workflow's input of that name. The work starts from ${code(found.base)}.`;
  return {
    placement: { base: found.base, chosenBase: wanted !== undefined || undefined },
    inputs,
    note: isOwnInput && given.some(isBase) ? note : undefined,
  };
}

function otherBaseProblem(base: string): Problem {
  return {
    code: "pull.other-base",
    message: `This pull request goes into ${code(base)}, and a run on it keeps that base.`,
    next: 'Change the base with "Edit" beside the title, then send the command without `base`.',
  };
}

/** People also copy a name from git's output. */
function listSpellings(given: string): string[] {
  const name = given.trim();
  return [...new Set([name, name.replace(/^(refs\/heads\/|(refs\/remotes\/)?origin\/)/, "")])];
}

async function findBase(
  services: Services,
  site: Site,
  given: string,
  isTyped: boolean,
): Promise<{ base: string } | { problem: Problem }> {
  const name = given.trim();
  for (const base of listSpellings(name)) {
    const mayBe = !NOT_A_NAME.test(base) && !isReserved(services, base);
    if (mayBe && (await services.repository.fetch(`refs/heads/${base}`)) !== undefined) return { base };
  }
  const retry = command(site, `retry ${BASE_ARGUMENT}=<branch>`);
  return {
    problem: {
      code: "base.unusable",
      message: `${name === "" ? "An empty name" : code(name)} cannot be the base: ${await explain(services, name)}.`,
      next: isTyped
        ? `Name a branch of this repository with ${retry}.`
        : `Correct \`base\` in ${CONFIG_PATH}, then send ${command(site, "retry")}.`,
      saysHowToResume: true,
    },
  };
}

function isReserved({ refPrefix }: Services, name: string): boolean {
  const isHidden = [name, `refs/heads/${name}`].some((ref) => ref.startsWith(`${refPrefix}/`));
  return isHidden || /^((refs\/heads|origin)\/)?(towpath|gh-readonly-queue)\//.test(name);
}

async function explain(services: Services, name: string): Promise<string> {
  if (isReserved(services, name)) return "Towpath or a merge queue keeps that branch for its own use";
  if (/^(#\d+$|(refs\/)?pull\/\d+)/.test(name)) return "it names a pull request, not a branch";
  if (/^[\w-]+:./.test(name)) return "a branch is named here without an owner, and a fork's cannot be used";
  if (NOT_A_NAME.test(name)) return "no branch can have that name";
  const tag = await services.repository.fetch(`refs/tags/${name.replace(/^refs\/tags\//, "")}`);
  return tag ? "it is a tag, and nothing can be merged into one" : "this repository has no such branch";
}
