import { readFileSync } from "node:fs";
import { Command, InvalidArgumentError } from "commander";
import { smoke } from "./smoke.js";

const like = (pattern: RegExp, example: string) => (value: string) => {
  if (!pattern.test(value)) throw new InvalidArgumentError(`Give it as ${example}.`);
  return value;
};

const options = new Command("npm run smoke --")
  .description("Probes the assumptions in docs/github-assumptions.md. It writes to the repository.")
  .requiredOption(
    "--api-url <url>",
    "the REST API's address",
    like(/^(https:\/\/\w|http:\/\/127\.0\.0\.1(:\d+)?(\/|$))/, "https://…"),
  )
  .requiredOption("--repo <owner/name>", "a scratch repository", like(/^[\w-]+\/[\w.-]+$/, "owner/name"))
  .requiredOption("--token-file <path>", "a file that holds your token")
  .option("--team <org/team>", "a team of the repository's organisation", like(/^[\w-]+\/[\w.-]+$/, "org/team"))
  .parse()
  .opts();

const stop = new AbortController();
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => stop.abort());

try {
  const apiUrl = options.apiUrl.replace(/\/+$/, "");
  const token = readFileSync(options.tokenFile, "utf8").trim();
  if (token === "") throw new Error(`${options.tokenFile} holds no token.`);
  const target = { apiUrl, graphqlUrl: `${apiUrl.replace(/\/v3$/, "")}/graphql`, fullName: options.repo, token };
  process.exitCode = (await smoke(target, options.team, stop.signal)) ? 0 : 1;
} catch (error) {
  console.error(`The smoke test stopped: ${(error as Error).message}`);
  process.exitCode = 2;
}
