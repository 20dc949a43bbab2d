// The entry of the action that the smoke test installs: it runs probes with the job's own token.
import { Bench } from "./bench.js";
import { RESULTS } from "./names.js";
import { attempt, type Result, type Scene } from "./probe.js";
import { PROBES } from "./probes/index.js";

const env = process.env as Record<string, string> &
  Record<
    "INPUT_REQUEST" | "INPUT_TOKEN" | "RUNNER_TEMP" | `GITHUB_${"API_URL" | "GRAPHQL_URL" | "REPOSITORY"}`,
    string
  >;
const { ids, scene }: { ids: string[]; scene: Scene } = JSON.parse(env.INPUT_REQUEST);
const target = {
  apiUrl: env.GITHUB_API_URL,
  graphqlUrl: env.GITHUB_GRAPHQL_URL,
  fullName: env.GITHUB_REPOSITORY,
  token: env.INPUT_TOKEN,
};
const bench = new Bench(target, `${env.GITHUB_SERVER_URL}/${target.fullName}.git`, env.RUNNER_TEMP);
await bench.git.fetch(`refs/heads/${scene.defaultBranch}`);
const results: Result[] = [];
for (const probe of PROBES) if (ids.includes(probe.id)) results.push(await attempt(probe, bench, scene));
console.log(`${RESULTS} ${Buffer.from(JSON.stringify(results)).toString("hex")}`);
