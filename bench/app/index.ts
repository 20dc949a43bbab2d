import { execFile } from "node:child_process";
import { cpus, loadavg } from "node:os";
import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { type LocalGitHub, MemoryGit, type Repository, startLocalGitHub } from "../../test/local-github/index.js";
import { addComment, addIssue } from "../../test/local-github/model/issues.js";
import type { Comment, Issue } from "../../test/local-github/model/types.js";
import { freeAddress, register, startAppServer } from "../../test/playground/app-server.js";

const REPOSITORIES = 100;
const SECONDS = 60;
const PER_SECOND = 200;
const COMMANDS_PER_SECOND = 30;
const LONGEST_DRAIN_MS = 30_000;

const COMMANDS = [
  { body: "/run", by: "writer" },
  { body: "/status", by: "writer" },
  { body: "/approve", by: "writer" },
  { body: "/run", by: "writer" },
  { body: "/help", by: "writer" },
  { body: "/run", by: "outsider" },
  { body: "/aprove", by: "writer" },
];

/** Its job is skipped, so that only the App is measured. */
const workflow = (url: string): string => `
on: { workflow_dispatch: { inputs: { number: {} } } }
jobs: { towpath: { if: false, steps: [{ uses: ./.github/towpath/action, with: { app-url: "${url}" } }] } }
`;

function addRepository(github: LocalGitHub, index: number, url: string): Repository {
  const git = new MemoryGit();
  const files = { ".github/workflows/towpath.yml": workflow(url), ".github/towpath.yml": "agent: claude\n" };
  const author = { name: "admin", email: "admin@example.com", date: github.timestamp() };
  git.setRef("refs/heads/main", git.writeCommit(git.writeTree(undefined, files), [], "Install Towpath", author));
  const repo = github.addRepository({ owner: `team-${index}`, name: "notes", git });
  addIssue(repo, github.actor("writer"), "Talk", "");
  return repo;
}

function percentile(values: number[], share: number): string {
  return `${values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1]?.toFixed(0)} ms`;
}

async function megabytes(pid: number | undefined): Promise<number> {
  return Math.round(Number((await promisify(execFile)("ps", ["-o", "rss=", "-p", String(pid)])).stdout) / 1024);
}

export default async function bench(): Promise<void> {
  const github = await startLocalGitHub({ openApi: false });
  const url = await freeAddress();
  const repositories = Array.from({ length: REPOSITORIES }, (_, index) => addRepository(github, index, url));
  const registration = register(github, url);
  for (const repo of repositories) registration.repositories.add(repo);
  const server = await startAppServer(registration, { LOG_LEVEL: "info" });
  const drained = registration.idle;
  registration.idle = async () => {};
  try {
    const commands: { repo: Repository; comment: Comment; at: number }[] = [];
    const memory: Promise<number>[] = [];
    const began = performance.now();
    // Each command has an issue of its own, whose opening is the delivery before it.
    const isCommand = (sent: number): boolean => (sent * COMMANDS_PER_SECOND) % PER_SECOND < COMMANDS_PER_SECOND;
    for (let sent = 1; sent <= SECONDS * PER_SECOND; sent++) {
      const early = began + (sent * 1000) / PER_SECOND - performance.now();
      // A machine that cannot keep up sends fewer, and the table says so.
      if (performance.now() - began > (SECONDS + 1) * 1000) break;
      await (early >= 1 ? sleep(early) : setImmediate());
      const repo = repositories[commands.length % REPOSITORIES] as Repository;
      if (isCommand(sent)) {
        const { body, by } = COMMANDS[commands.length % COMMANDS.length] as (typeof COMMANDS)[number];
        commands.push({
          repo,
          at: Date.now(),
          comment: addComment(repo, github.actor(by), repo.issues.at(-1) as Issue, body),
        });
      } else if (isCommand(sent + 1)) addIssue(repo, github.actor("writer"), "Search", "Add a search.");
      else {
        const other = repositories[sent % REPOSITORIES] as Repository;
        addComment(other, github.actor("reader"), other.issues[0] as Issue, "Looks good to me.");
      }
      if (sent % (PER_SECOND * 10) === 0) memory.push(megabytes(server.pid));
    }
    const seconds = (performance.now() - began) / 1000;
    await Promise.race([github.settled().then(drained), sleep(LONGEST_DRAIN_MS, null, { ref: false })]);

    const writes = github.requests.filter(({ method, status }) => method === "POST" && status < 300);
    const reacted = new Map(writes.toReversed().map(({ path, at }) => [path, at]));
    const dispatched = new Set(
      writes.map(({ path, body }) => `${path.split("/")[2]} ${JSON.parse(body ?? "{}").inputs?.number}`),
    );
    const lost = commands.filter(
      ({ repo, comment: { issue } }) =>
        issue.comments.length < 2 && !dispatched.has(`${repo.owner.login} ${issue.number}`),
    );
    const reactions = commands.map(
      ({ repo, comment, at }) =>
        (reacted.get(`/repos/${repo.fullName}/issues/comments/${comment.id}/reactions`) ?? Infinity) - at,
    );
    const { deliveries } = registration;
    const times = deliveries.map(({ milliseconds = Infinity }) => milliseconds);
    const rows = {
      Deliveries: `${deliveries.length} in ${seconds.toFixed(1)} s, ${deliveries.filter(({ status }) => status !== 200).length} failed`,
      "Answered: median, 99%, slowest": [0.5, 0.99, 1].map((share) => percentile(times, share)).join(", "),
      Commands: `${commands.length}, ${lost.length} lost`,
      "Reaction: median, 99%, slowest": [0.5, 0.99, 1].map((share) => percentile(reactions, share)).join(", "),
      "API requests": `${github.requests.length}, ${github.requests.filter(({ status }) => status === 403).length} over a limit`,
      "Resident memory, every 10 s": `${(await Promise.all(memory)).join(", ")} MB`,
    };
    console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}, load ${loadavg()[0]?.toFixed(1)}\n`);
    console.log("| Measure | Result |\n|---|---|");
    for (const [measure, result] of Object.entries(rows)) console.log(`| ${measure} | ${result} |`);
  } finally {
    await server.stop("SIGKILL");
    await github.stop();
  }
}
