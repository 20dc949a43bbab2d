import { fork } from "node:child_process";
import { statSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Command, InvalidArgumentError, Option } from "commander";
import { ADAPTERS } from "../../src/runtime/agents/adapters.js";
import { wholeNumber } from "./terminal/arguments.js";

function parseFolder(text: string) {
  const folder = resolve(process.env.INIT_CWD ?? ".", text);
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) throw new InvalidArgumentError("It is no folder.");
  return folder;
}

function addSecret(name: string, earlier: string[] = []) {
  if (!process.env[name]) throw new InvalidArgumentError("Give the name of a variable that is set.");
  return [...earlier, name];
}

const AGENT_HELP = "`manual` lets you play the agent; the others are real CLIs, with the key from your environment";
const options = new Command("npm run playground --")
  .description("Serves a local GitHub with a project in which Towpath is installed, until it is stopped.")
  .option("--project <folder>", "use a copy of this repository instead of the sample", parseFolder)
  .addOption(new Option("--agent <name>", AGENT_HELP).choices(["manual", ...ADAPTERS.keys()]))
  .option("--sandbox", "turn the sandbox on for the scripted agent; every other agent has it")
  .option("--secret <name>", "store this variable of your environment as a repository secret", addSecret)
  .option("--app", "work through the GitHub App, with a real server that gets signed webhooks")
  .option("--port <number>", "listen on this loopback port", wholeNumber(65535))
  .option("--detach", "return once it is ready, and go on in the background until `play stop`")
  .option("--json", "print one line of JSON, and nothing else")
  .parse()
  .opts();

/** Starts this program again, and prints what that copy sends once it is ready. */
function detach() {
  const child = fork(fileURLToPath(import.meta.url), process.argv.slice(2), {
    detached: true,
    stdio: ["ignore", "ignore", "pipe", "ipc"],
    env: { ...process.env, TOWPATH_PLAYGROUND_DETACHED: "1" },
  });
  child.stderr?.pipe(process.stderr);
  child.once("close", (code) => process.exit(code || 1));
  child.once("message", (text) => process.stdout.write(`${text}\n`, () => process.exit()));
}

async function serve(isDetached: boolean) {
  const { startPlayground } = await import("./playground.js");
  const { reportProgress, welcome, welcomeAsJson } = await import("./terminal/welcome.js");
  const playground = await startPlayground(options);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    process.on(signal, () => playground.stage.stop().finally(() => process.exit()));
  }
  const text = options.json ? welcomeAsJson(playground) : welcome(playground);
  if (isDetached) return void process.send?.(text);
  console.log(text);
  if (!options.json) reportProgress(playground);
}

const isDetached = process.env.TOWPATH_PLAYGROUND_DETACHED === "1";
if (options.detach && !isDetached) detach();
else {
  await serve(isDetached).catch((error) => {
    const lines = [`The playground could not start: ${error.message}`, error.problem?.detail, error.problem?.next];
    console.error(lines.filter(Boolean).join("\n"));
    process.exit(1);
  });
}
