import { CONFIG_PATH } from "../../config/config.js";
import { parseConfig } from "../../config/read-config.js";
import { problemOf } from "../../problem.js";
import { connect, type Target } from "../connection.js";
import { workingJobIn } from "../install/actions-files.js";
import { readRecord } from "../install/choices.js";
import { WORKING_PATH } from "../install/layout.js";
import { checkExposure, checkInstallation, checkPermissions, checkRunner, checkWorkflows } from "./files.js";
import { type Finding, failure, fromProblem, type Verdict } from "./finding.js";
import type { Patient } from "./project.js";
import { checkForgery, checkRulesets, readRules } from "./rules.js";
import { checkDefaultBranch, checkLabels, checkPullRequests, checkSecrets } from "./settings.js";
import { checkTests } from "./trial.js";

export interface Examination extends Target, Pick<Patient, "root" | "where"> {
  /** Whether to run the project's set-up and test commands. */
  test: boolean;
  log(line: string): void;
}

/** Every check, the slow one last. It changes nothing on GitHub and calls no agent. */
export async function* examine(options: Examination): AsyncGenerator<Finding> {
  const { root, env, where } = options;
  const parsed = parseConfig(where.project.read(CONFIG_PATH));
  const working = workingJobIn(where.project.read(WORKING_PATH));
  if ("problem" in parsed) yield { check: "configuration", ...fromProblem(parsed.problem) };
  if (!working) {
    const fix = "Run `towpath init`. If the file is there, mend its YAML first.";
    yield { check: "installation", ...failure(`There is no Towpath job in ${WORKING_PATH}.`, fix) };
  }
  if ("problem" in parsed || !working) return;
  const patient: Patient = { root, env, where, config: parsed.config, working, record: readRecord(where.project) };

  yield* run("configuration", () => checkWorkflows(patient));
  yield* run("installation", () => checkInstallation(patient));
  yield* run("permissions", () => checkPermissions(patient));
  yield* run("sandbox", () => checkRunner(patient));
  yield* run("own CI", () => checkExposure(patient));
  yield* onGitHub(patient, options);
  if (options.test) yield* run("tests", () => checkTests(patient, options.log));
}

async function* onGitHub(patient: Patient, target: Target): AsyncGenerator<Finding> {
  const github = await connect(target).catch((error) => ({ problem: problemOf(error) }));
  if ("problem" in github) {
    const { message, next } = github.problem;
    yield { check: "GitHub", ...failure(`Secrets, settings, rulesets and labels were not checked. ${message}`, next) };
    return;
  }
  yield* run("default branch", () => checkDefaultBranch(patient, github));
  yield* run("secrets", () => checkSecrets(patient, github));
  yield* run("pull requests", () => checkPullRequests(patient, github));
  yield* run("labels", () => checkLabels(patient, github));
  const rules = readRules(patient, github);
  yield* run("rulesets", async () => checkRulesets(patient, github, await rules));
  yield* run("forgery", async () => checkForgery(patient, await rules));
}

async function* run(check: string, look: () => Verdict[] | Promise<Verdict[]>): AsyncGenerator<Finding> {
  try {
    for (const verdict of await look()) yield { check, ...verdict };
  } catch (error) {
    yield { check, ...fromProblem(problemOf(error)) };
  }
}
