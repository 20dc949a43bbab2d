import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { Command } from "commander";
import { SECRET_NAMES } from "../../src/runtime/agents/keys.js";
import { startAppStage } from "./app-stage.js";
import { startStage, TOOLS } from "./stage.js";
import { servePage } from "./web/page.js";

const options = new Command("npm run playground --")
  .description("Serves a local GitHub with a project in which Towpath is installed, until it is stopped.")
  .option("--json", "print one line of JSON, and nothing else")
  .option("--project <folder>", "use a copy of this repository instead of the sample")
  .option("--agent <name>", "use a real agent CLI in the sandbox, with the key from your environment")
  .option("--sandbox", "turn the sandbox on for the scripted agent")
  .option("--app", "work through the GitHub App, with a real server that gets signed webhooks")
  .option("--port <number>", "listen on this loopback port", Number)
  .parse()
  .opts<{ json?: boolean; project?: string; agent?: string; sandbox?: boolean; app?: boolean; port?: number }>();

const picked = (pattern: RegExp) =>
  Object.fromEntries(Object.entries(process.env).filter(([name]) => pattern.test(name))) as Record<string, string>;

// Only a real agent is handed anything from this environment: its key, and what npm needs to install it.
const forAgent = options.agent && {
  secrets: picked(new RegExp(`^(${SECRET_NAMES.join("|")})$`)),
  runnerEnv: {
    NPM_CONFIG_USERCONFIG: join(homedir(), ".npmrc"),
    ...picked(/^((ANTHROPIC|OPENAI|GOOGLE_GEMINI)_BASE_URL|NODE_EXTRA_CA_CERTS|HTTPS?_PROXY|npm_config_registry)$/i),
    RUNNER_TOOL_CACHE: join(TOOLS, "agents"),
  },
};

const project = options.project && resolve(process.env.INIT_CWD ?? ".", options.project);
const stage = await (options.app ? startAppStage : startStage)({
  project,
  agent: options.agent,
  sandbox: options.sandbox,
  port: options.port,
  ...forAgent,
});
const { github, repo } = stage;
const page = servePage(stage);
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => stage.stop().finally(() => process.exit()));

const logins = ["admin", "writer", "writer2", "reader", "outsider"];
const tokens = Object.fromEntries(logins.map((login) => [login, github.tokens[login]]));
if (options.json)
  console.log(JSON.stringify({ api: github.url, repo: repo.fullName, cloneUrl: repo.cloneUrl(), tokens }));
else {
  const issues = `${github.url}/repos/${repo.fullName}/issues`;
  console.log(`A local GitHub is serving ${repo.fullName} at ${github.url}. Ctrl-C stops it.

Open ${page} in a browser, open an issue, and give it the label towpath.

Tokens for the API:
${logins.map((login) => `  ${login.padEnd(9)}${tokens[login]}`).join("\n")}

Or start a run with curl, then read what Towpath says:
  curl -H "Authorization: token ${tokens.writer}" ${issues} \\
    -d '{"title": "Search notes", "body": "Find a note by its title.", "labels": ["towpath"]}'
  curl ${issues}/comments

Clone it:
  git clone ${repo.cloneUrl("writer")}
`);
  github.on(
    "job",
    (job) => job.status === "completed" && console.log(`Job ${job.id} (${job.event}): ${job.conclusion}`),
  );
}
