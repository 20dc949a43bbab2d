import { CONFIG_PATH } from "../../config/config.js";
import { parseConfig } from "../../config/read-config.js";
import { problemOf } from "../../problem.js";
import { connect, type RepositoryTarget } from "../connection.js";
import { workingJobIn } from "../install/actions-files.js";
import { readRecord } from "../install/choices.js";
import { WORKING_PATH } from "../install/layout.js";
import { checkExposure, checkInstallation, checkPermissions, checkRunner, checkWorkflows } from "./files.js";
import { type Diagnosis, type DoctorFinding, failure, fromProblem } from "./finding.js";
import type { Project } from "./project.js";
import { checkForgery, checkRulesets, readRules } from "./rules.js";
import { checkDefaultBranch, checkLabels, checkPullRequests, checkSecrets } from "./settings.js";
import { checkTests } from "./trial.js";
import { checkPassedVariables } from "./variables.js";

export interface Examination extends RepositoryTarget, Pick<Project, "root" | "where"> {
  /** Whether to run the project's set-up and test commands. */
  test: boolean;
  log(line: string): void;
}

/** Every check, the slow one last. It changes nothing on GitHub and calls no agent. */
export async function* examine(options: Examination): AsyncGenerator<DoctorFinding> {
  const { root, env, where } = options;
  const parsed = parseConfig(where.project.read(CONFIG_PATH));
  const working = workingJobIn(where.project.read(WORKING_PATH));
  if ("problem" in parsed) yield { check: "configuration", ...fromProblem(parsed.problem) };
  if (!working) {
    const fix = "Run `towpath init`. If the file is there, fix its YAML first.";
    yield { check: "installation", ...failure(`There is no Towpath job in ${WORKING_PATH}.`, fix) };
  }
  if ("problem" in parsed || !working) return;
  const project: Project = { root, env, where, config: parsed.config, working, record: readRecord(where.project) };

  yield* run("configuration", () => checkWorkflows(project));
  yield* run("installation", () => checkInstallation(project));
  yield* run("permissions", () => checkPermissions(project));
  yield* run("variables", () => checkPassedVariables(project));
  yield* run("sandbox", () => checkRunner(project));
  yield* run("own CI", () => checkExposure(project));
  yield* onGitHub(project, options);
  if (options.test) yield* run("tests", () => checkTests(project, options.log));
}

async function* onGitHub(project: Project, target: RepositoryTarget): AsyncGenerator<DoctorFinding> {
  const github = await connect(target).catch((error) => ({ problem: problemOf(error) }));
  if ("problem" in github) {
    const { message, next } = github.problem;
    yield { check: "GitHub", ...failure(`Secrets, settings, rulesets and labels were not checked. ${message}`, next) };
    return;
  }
  yield* run("default branch", () => checkDefaultBranch(project, github));
  yield* run("secrets", () => checkSecrets(project, github));
  yield* run("pull requests", () => checkPullRequests(project, github));
  yield* run("labels", () => checkLabels(project, github));
  const rules = readRules(project, github);
  yield* run("rulesets", async () => checkRulesets(project, github, await rules));
  yield* run("forgery", async () => checkForgery(project, await rules));
}

async function* run(check: string, look: () => Diagnosis[] | Promise<Diagnosis[]>): AsyncGenerator<DoctorFinding> {
  try {
    for (const verdict of await look()) yield { check, ...verdict };
  } catch (error) {
    yield { check, ...fromProblem(problemOf(error)) };
  }
}
