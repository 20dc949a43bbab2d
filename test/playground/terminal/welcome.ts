import { quote } from "shlex";
import { parse } from "yaml";
import { describeSkip } from "../../local-github/index.js";
import type { Playground } from "../playground.js";
import { PLAY } from "./addresses.mjs";
import { describeJob } from "./thread-text.js";

const LOGINS = ["admin", "writer", "writer2", "reader", "outsider"];

export function welcomeAsJson({ stage: { github, repo } }: Playground) {
  const tokens = Object.fromEntries(LOGINS.map((login) => [login, github.tokens[login]]));
  return JSON.stringify({ api: github.url, repo: repo.fullName, cloneUrl: repo.cloneUrl(), tokens });
}

const AS_THE_AGENT = `
You are the agent. \`play shell\` shows each prompt and opens a shell in its sandbox. A script can use:
  play wait                      # 0: a prompt is shown. 3: it is a person's turn
  play run 'git log --oneline'
  play write notes.md < notes.md
  play answer 'What I did.'
`;

export function welcome({ stage: { github, repo, configText }, calls, stripped }: Playground) {
  const { workflow = "spec-plan-build", setup = [], test } = parse(configText);
  const warning = `\nLeft out: the credentials in ${stripped.join(", ")}. A registry or proxy that needs them will refuse.\n`;
  return `A local GitHub is serving ${repo.fullName} at ${repo.htmlUrl}
  workflow: ${workflow}
  setup:    ${[setup].flat().join("; ") || "none"}
  test:     ${test ?? "none"}
${stripped.length > 0 ? warning : ""}
Open that address in a browser, open an issue, and give it the label towpath. Or, in any terminal:
  play() { TOWPATH_PLAYGROUND=${new URL(github.url).port} ${quote(PLAY)} "$@"; }
  play issue 'Search notes' 'Find a note by its title.' --label towpath
  play wait
  play comment /approve
${calls ? AS_THE_AGENT : ""}
\`play help\` lists the commands, and \`play stop\` stops the playground. To use git yourself:
  git clone ${repo.cloneUrl("writer")}
`;
}

export function reportProgress({ stage: { github }, calls }: Playground) {
  github.on("job", (job) => job.status === "completed" && console.log(describeJob(job)));
  github.on("skip", (skip) => console.log(`Skipped: ${describeSkip(skip)}`));
  calls?.on("call", ({ number }) => console.log(`Call ${number} waits for you: play shell, or play wait`));
}
