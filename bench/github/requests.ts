import type { LoggedRequest } from "../../test/local-github/core/faults.js";
import { routes } from "../../test/local-github/routes/index.js";
import { startAppStage } from "../../test/playground/app-stage.js";
import { type Stage, startStage } from "../../test/playground/stage.js";
import { Story } from "../../test/playground/story.js";

const INSTALLATIONS = { "Actions alone": startStage, "With the App": startAppStage };

const DECISIONS: [name: string, decide: (story: Story) => Promise<unknown>][] = [
  ["The label", (story) => story.label()],
  ["`/revise` the spec", (story) => story.say("/revise Say that the notes are never changed.")],
  ["`/approve` the spec", (story) => story.say("/approve")],
  ["`/approve` the plan", (story) => story.say("/approve")],
  ["`/approve` the code", (story) => story.say("/approve")],
];

/** All that Towpath asks of the API while `action` lasts, from jobs and from the App. */
async function requestsDuring({ github }: Stage, action: () => Promise<unknown>): Promise<LoggedRequest[]> {
  const before = github.requests.length;
  await action();
  return github.requests.slice(before).filter(({ kind, actor }) => kind === "api" && actor?.endsWith("[bot]"));
}

function routeOf({ method, path, body }: LoggedRequest): string {
  const route = routes.find((each) => each.method === method && each.pattern.test(path));
  const field = path === "/graphql" ? ` ${/\{\s*(\w+)/.exec(JSON.parse(body ?? "{}").query)?.[1]}` : "";
  return `${method} ${(route?.path ?? path).replace("/repos/{owner}/{repo}", "~")}${field}`;
}

export async function countDecisions(): Promise<void> {
  for (const [installation, start] of Object.entries(INSTALLATIONS)) await countOn(installation, await start());
}

/** Plays the default workflow from its label to a green roll-up, and prints the requests of each decision by route. */
async function countOn(installation: string, stage: Stage): Promise<void> {
  const columns: LoggedRequest[][] = [];
  try {
    const story = await Story.open(stage);
    for (const [, decide] of DECISIONS) columns.push(await requestsDuring(stage, () => decide(story)));
    if ((await story.checks()).towpath !== "success") throw new Error(`The run did not pass:\n${await story.last()}`);
  } finally {
    await stage.stop();
  }
  const printRow = (name: string, counts: (request: LoggedRequest) => boolean): void =>
    console.log(`| ${name} | ${columns.map((requests) => requests.filter(counts).length || "").join(" | ")} |`);
  console.log(`\n| ${installation} | ${DECISIONS.map(([name]) => name).join(" | ")} |`);
  console.log(`|---|${"---|".repeat(DECISIONS.length)}`);
  for (const route of new Set(columns.flat().map(routeOf).sort()))
    printRow(`\`${route}\``, (request) => routeOf(request) === route);
  printRow("**All requests**", () => true);
  printRow("Writes", (request) => request.method !== "GET" && !/"query":"query/.test(request.body ?? ""));
  printRow("Answered 304", ({ status }) => status === 304);
}
