import { type Command, InvalidArgumentError, Option } from "commander";
import { type Dispatch, JSON_OPTION } from "./run-commands.js";

const REPO_OPTION = ["--repo <owner/name>", "the repository on GitHub, if it is not the remote `origin`"] as const;

export function addSetupCommands(program: Command, dispatch: Dispatch): void {
  program.commandsGroup("GitHub:");
  program
    .command("init")
    .description("install or upgrade Towpath's GitHub Action in this repository")
    .option(...REPO_OPTION)
    .option("--ruleset", "create or update the rulesets; needs an admin's token")
    .option("--uses <owner/repo/action@ref>", "run a released action instead of a copy in the repository")
    .option("--no-uses", "go back to the copy")
    .option("--app-url <url>", "work through the GitHub App that is served there")
    .option("--app-id <number>", "that App's id")
    .addOption(new Option("--no-app", "go back to Actions alone").conflicts(["appUrl", "appId"]))
    .option("--protect-runs", "store runs on branches that a ruleset can keep for the App")
    .option("--no-protect-runs", "go back to hidden refs")
    .option("--committer <identity>", 'sign commits as "Name <email>", with the secret TOWPATH_SIGNING_KEY')
    .option("--no-committer", "stop signing")
    .action(dispatch(() => import("./commands/init.js"), "init"));
  program
    .command("doctor")
    .description("check the set-up before any money is spent, and print the fixes")
    .option(...REPO_OPTION)
    .option("--no-test", "do not run the set-up and test commands")
    .option(...JSON_OPTION)
    .action(dispatch(() => import("./commands/doctor.js"), "doctor"));
  program
    .command("prune")
    .description("remove old finished runs from GitHub, after asking")
    .option(...REPO_OPTION)
    .option("--older-than <days>", "the least age", days, 90)
    .option("--dry-run", "only list them")
    .option("-y, --yes", "do not ask")
    .action(dispatch(() => import("./commands/prune.js"), "prune"));
  program
    .command("serve")
    .description("run the GitHub App's server, or register the App if APP_ID is not set")
    .action(dispatch(() => import("./commands/serve.js"), "serve"));
}

function days(text: string): number {
  const [, count] = /^\s*(\d+)\s*(d|days?)?\s*$/i.exec(text) ?? [];
  if (!count) throw new InvalidArgumentError("Write a number of days, such as 30.");
  return Number(count);
}
