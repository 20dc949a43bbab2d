import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { CONFIG_PATH, type Config } from "../../config/config.js";
import { inPackage } from "../../config/packages.js";
import { removeEntry } from "../../runtime/folders/entries.js";
import type { Workspace } from "../../runtime/git/workspace.js";
import { type Box, MAX_OUTPUT_BYTES } from "../../runtime/process/box.js";
import { createDirectBox } from "../../runtime/process/direct-box.js";
import { scratchFolder } from "../../runtime/process/scratch-folder.js";
import { createSandbox } from "../../runtime/sandbox/sandbox.js";
import { ProjectVariables } from "../../runtime/secrets/project-variables.js";
import { findProgramProblem } from "../../steps/program-problem.js";
import { WORKING_PATH } from "../install/layout.js";
import { type Diagnosis, fromProblem, ok, warning } from "./finding.js";
import type { Project } from "./project.js";
import { cloneForTrial, type Lack } from "./trial-clone.js";

const TIMEOUT_SECONDS = 1800;
/** The shell's exit code for a program that it cannot find. */
const NOT_FOUND = 127;

/** Runs the test command of the project, and of each package that has its own. */
export async function checkTests(project: Project, log: (line: string) => void): Promise<Diagnosis[]> {
  const { config } = project;
  if (config.checks === "ci") return checkWithoutTests(project, log);
  const packages = Object.entries(config.packages).filter(([, { setup, test }]) => setup ?? test);
  const verdicts: Diagnosis[] = [];
  for (const one of [config, ...packages.map(([name]) => inPackage(config, name))]) {
    const where = one.package ? ` for the package "${one.package}"` : "";
    if (one.test.trim()) verdicts.push(await tryCommands(project, one, log));
    else
      verdicts.push(
        warning(
          `There is no test command${where}, so nothing checks an agent's code.`,
          `Set \`test\` in ${CONFIG_PATH}.`,
        ),
      );
  }
  return verdicts;
}

/** CI runs the tests, but a set-up that fails still stops every step. */
async function checkWithoutTests(project: Project, log: (line: string) => void): Promise<Diagnosis[]> {
  const { config } = project;
  const noTest = warning(
    "There is no test command, so the judge stops, and a run on the command line checks nothing.",
    `To use those, set \`test\` in ${CONFIG_PATH} to the tests that run without CI.`,
  );
  return [
    ok("The project's own CI is the check, so the tests were not tried here."),
    ...(config.setup.length > 0 ? [await tryCommands(project, { ...config, test: "" }, log)] : []),
    ...(config.test.trim() ? [] : [noTest]),
  ];
}

/** Set-up installs things, so outside the sandbox it is left out and the tests run where the user would run them. */
async function tryCommands(project: Project, config: Config, log: (line: string) => void): Promise<Diagnosis> {
  const { root, env } = project;
  const scratch = scratchFolder("doctor");
  // Asked first, because the sandbox would otherwise install itself with sudo, as it may on a runner.
  const sandboxed =
    config.sandbox && spawnSync("bwrap", ["--unshare-all", "--ro-bind", "/", "/", "true"], { env }).status === 0;
  const bare = sandboxed
    ? createSandbox({ env, scratch: join(scratch, "box"), network: config.network, log })
    : createDirectBox({ env: { ...env, GH_TOKEN: undefined, GITHUB_TOKEN: undefined } });
  const box = new ProjectVariables(config, env).applyTo(bare);
  try {
    const clone = sandboxed ? await cloneForTrial({ ...project, config }, scratch) : undefined;
    const place = clone ?? { folder: root, mounts: [] };
    for (const [index, script] of [...(sandboxed ? config.setup : []), config.test].filter(Boolean).entries()) {
      log(`Running ${script}`);
      const fault = await run(box, place, script, sandboxed && index < config.setup.length);
      if (fault) return excuse(fault, [...findMissingVariables(config, env), ...(clone?.lacks ?? [])]);
    }
    if (sandboxed && !config.test) return ok("Set-up passes on the last commit, in the sandbox.");
    if (sandboxed) return ok(`\`${config.test}\` passes after set-up, on the last commit, in the sandbox.`);
    const passed = config.test && `\`${config.test}\` passes in this folder.`;
    if (!config.sandbox && config.setup.length === 0) return ok(passed);
    const fix = "To try them as a job would, run `towpath doctor` on Linux with bubblewrap, and with the sandbox on.";
    return { status: "unknown", message: `${passed} Set-up and the sandbox were not tried.`.trim(), fix };
  } finally {
    await box.close();
    await removeEntry(scratch);
  }
}

function findMissingVariables(config: Config, env: Project["env"]): Lack[] {
  const { secrets, pass_env } = config;
  const what = [...secrets.setup, ...secrets.test, ...pass_env].filter((name) => !env[name]).join(", ");
  return what ? [{ what, fix: `Set ${what} in this shell` }] : [];
}

/** A failure says nothing about the configuration while the trial lacks something. */
function excuse(fault: Diagnosis, lacks: Lack[]): Diagnosis {
  if (lacks.length === 0 || fault.status === "ok") return fault;
  return {
    ...fault,
    status: "unknown",
    message: `${fault.message} It ran without ${lacks.map(({ what }) => what).join(" and ")}, which a job has.`,
    fix: `${lacks.map(({ fix }) => fix).join(". ")}, and run \`towpath doctor\` again.`,
  };
}

async function run(
  box: Box,
  { folder, mounts }: Pick<Workspace, "folder" | "mounts">,
  script: string,
  isSetup: boolean,
): Promise<Diagnosis | undefined> {
  const limits = { timeoutSeconds: TIMEOUT_SECONDS, maxOutputBytes: MAX_OUTPUT_BYTES };
  const { signal } = new AbortController();
  const ran = await box.shell({
    ...limits,
    folder,
    mounts,
    script,
    signal,
    env: { CI: "true" },
    network: isSetup ? "open" : undefined,
  });
  const problem = findProgramProblem(`\`${script}\``, ran, TIMEOUT_SECONDS);
  const next =
    ran.exitCode === NOT_FOUND
      ? installAdvice(box)
      : `Fix \`${isSetup ? "setup" : "test"}\` in ${CONFIG_PATH}, or what it runs.`;
  return problem && fromProblem({ ...problem, next });
}

function installAdvice({ sandboxed }: Box): string {
  const install = `Install the missing program under \`setup\` in ${CONFIG_PATH}, or both here and with a step before Towpath's in ${WORKING_PATH}.`;
  return sandboxed
    ? `${install} If it is here already, the sandbox does not show it: put its real folder on PATH, or set its root, such as GOROOT or JAVA_HOME.`
    : install;
}
