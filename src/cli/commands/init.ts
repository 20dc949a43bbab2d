import { SIGNING_KEY_SECRET } from "../../config/committer.js";
import { CONFIG_PATH } from "../../config/config.js";
import { type Problem, ProblemError, problemOf } from "../../problem.js";
import { asking, type Connection, connect } from "../../setup/connection.js";
import { checkoutAround } from "../../setup/install/checkout.js";
import { type Changes, type Choices, choose, readRecord } from "../../setup/install/choices.js";
import { type InitResult, initProject } from "../../setup/install/init.js";
import { createLabels, wantedLabels } from "../../setup/install/labels.js";
import { CONFLICT_ENDING, WORKING_PATH } from "../../setup/install/layout.js";
import { listProjectSecrets } from "../../setup/install/project-secrets.js";
import { protectRuns, requireRollUp } from "../../setup/install/rulesets.js";
import type { UpgradeOutcome } from "../../setup/install/upgrade.js";
import { canAsk, confirm } from "../ask.js";
import type { CliContext } from "../context.js";
import { describeDetected } from "../describe-detected.js";
import { readBoard } from "../remote-runs/board.js";
import { whereOf } from "../target.js";
import { say, warn } from "../terminal.js";

type Options = Changes & { repo?: string; ruleset?: boolean };

const ADMIN = "admin access to the repository. On a private repository, rulesets also need a paid plan";

export async function init(cli: CliContext, options: Options): Promise<number> {
  const { root, origin } = checkoutAround(cli.root, cli.env);
  const where = whereOf({ ...cli, root });
  const before = readRecord(where.project);
  const choices = choose(before, options);
  // The files need no GitHub, so an old token does not stand in their way.
  const github = await connect({ env: cli.env, repo: options.repo, origin }).catch((error) => ({
    problem: problemOf(error),
  }));
  if ("problem" in github && (options.ruleset || options.repo)) throw new ProblemError(github.problem);
  if (before && before.protectRuns !== choices.protectRuns) await refuseToStrandRuns(github);

  const installed = initProject({ root, dist: cli.dist, choices });
  report(installed);
  const next = nextSteps(installed, choices);
  if ("problem" in github) warn(`No labels were created. ${github.problem.message} ${github.problem.next}`);
  else {
    const labels = createLabels(github.api, wantedLabels(installed.config, where));
    const created = await asking("create the labels", "write access to issues", labels);
    if (created.length > 0) say(`Created the labels ${created.join(", ")}`);
  }
  next.push(...(await setRulesets(github, choices, options)));
  next.push("Run `towpath doctor`, then label an issue `towpath`.");
  say(["", "Next:", ...next.map((line, index) => `  ${index + 1}. ${line}`)].join("\n"));
  return installed.files.some(({ did }) => did === "conflict") ? 1 : 0;
}

/** A job looks for runs under one prefix only. */
async function refuseToStrandRuns(github: Connection | { problem: Problem }): Promise<void> {
  const why = "This moves the place where runs are stored";
  if ("problem" in github) {
    const message = `${why}, so GitHub must be asked whether any is under way. ${github.problem.message}`;
    throw new ProblemError({ ...github.problem, message });
  }
  const { cards } = await readBoard(github, "open");
  const needed = cards.filter(({ status }) => !["aborted", "cancelled"].includes(status));
  if (needed.length === 0) return;
  throw new ProblemError({
    code: "install.runs-under-way",
    message: `${why}, which would strand ${needed.map(({ number }) => `#${number}`).join(", ")}. Nothing was written.`,
    next: "Finish and close them, or cancel them, and give the command again.",
  });
}

const SAID: Record<UpgradeOutcome["did"], string> = {
  wrote: "Wrote",
  merged: "Upgraded, with your edits kept,",
  kept: "Kept",
  removed: "Removed",
  left: "Left, because you have edited it,",
  conflict: "Could not merge your edits, and left untouched,",
};

function report(installed: InitResult): void {
  for (const section of describeDetected(installed)) say(`${section}\n`);
  for (const { did, path } of installed.files) say(`${SAID[did]} ${path}`);
}

function nextSteps({ files, config, keys, detected, followsCi }: InitResult, choices: Choices): string[] {
  const about = (wanted: UpgradeOutcome["did"]): string[] =>
    files.filter(({ did }) => did === wanted).map(({ path }) => path);
  const secrets = new Set(keys.flatMap((need) => need.secrets[0] ?? []));
  const ports = followsCi ? detected.ports.filter((port) => !config.network.ports.includes(port)) : [];
  return [
    ...about("conflict").map(
      (path) =>
        `Settle ${path}${CONFLICT_ENDING} and move it over ${path}, or delete it to keep your version. Then run \`towpath init\` again.`,
    ),
    ...about("left").map((path) => `Delete ${path}. The App does its work.`),
    ...ports.map((port) => `List ${port} under \`network.ports\` in ${CONFIG_PATH}, so that tests reach its service.`),
    `${config.test || config.checks === "ci" ? "Check" : "Set `setup` and `test` in"} ${CONFIG_PATH}, then commit .github to the default branch.`,
    ...[...secrets].map((name) => `Set the agent's key, unless you have: gh secret set ${name}`),
    ...listProjectSecrets(config).map((name) => `Set the project's secret, unless you have: gh secret set ${name}`),
    choices.committer &&
      `Set the committer's private SSH signing key, unless you have: gh secret set ${SIGNING_KEY_SECRET} < FILE`,
    choices.app
      ? "Install the App on the repository."
      : 'Turn on Settings > Actions > General > "Allow GitHub Actions to create and approve pull requests".',
  ].filter((line) => line !== undefined);
}

/** Returns what is left for the user to do. */
async function setRulesets(
  github: Connection | { problem: Problem },
  { app, protectRuns: protecting }: Choices,
  options: Options,
): Promise<string[]> {
  const later = [
    `Once that is on the default branch, \`towpath init --ruleset\` makes merging wait for Towpath${
      protecting ? ", and lets the App alone change stored runs" : ""
    }.`,
  ];
  if ("problem" in github) return later;
  const offered = options.protectRuns && !options.ruleset && canAsk();
  const agreed = options.ruleset || (offered && (await confirm("Create the ruleset that only the App bypasses?")));
  if (app && protecting && agreed)
    say(`Set the ruleset "${await asking("protect the runs", ADMIN, protectRuns(github.api, app.id))}"`);
  if (!options.ruleset) return later;
  // Nothing would report the check on the very commit that installs its source.
  if (!github.working || github.working.appUrl !== app?.url) {
    warn(`The check is not required yet: that would block the commit that puts this ${WORKING_PATH} in place.`);
    return later;
  }
  say(`Set the ruleset "${await asking("require the check", ADMIN, requireRollUp(github.api, app?.id))}"`);
  return [];
}
