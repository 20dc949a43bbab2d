import { cpus, loadavg } from "node:os";
import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import { type LocalGitHub, MemoryGit, type Repository, startLocalGitHub } from "../../test/local-github/index.js";
import { addComment, addIssue } from "../../test/local-github/model/issues.js";
import type { Comment, Issue } from "../../test/local-github/model/types.js";
import { freeAddress, register, startAppServer } from "../../test/playground/app-server.js";
import { copyRun, playRun } from "./stored-runs.js";

const REPOSITORIES = 100;
const SECONDS = Number(process.env.BENCH_SECONDS ?? 60);
/** The rate rises from nothing meanwhile. Commands sent then must not be lost either, but their times are not counted. */
const RAMP_SECONDS = 20;
const PER_SECOND = 200;
const COMMANDS_PER_SECOND = 30;
const RAMP_DELIVERIES = (RAMP_SECONDS * PER_SECOND) / 2;
const MEMORY_SAMPLES = 6;
const LONGEST_DRAIN_MS = 30_000;

/** Each has a thread of its own, so no journal is read twice. `reply` is what the App must say; without it, a job is due. */
const COMMANDS = [
  { body: "/run", by: "writer", stored: false },
  { body: "/status", by: "writer", stored: true, reply: "Review the plan" },
  { body: "/approve", by: "writer", stored: true },
  { body: "/run", by: "writer", stored: false },
  { body: "/help", by: "writer", stored: true, reply: "/approve" },
  { body: "/approve", by: "outsider", stored: true, reply: "access.denied" },
  { body: "/aprove", by: "writer", stored: true, reply: "Did you mean" },
];

/** Its job is skipped, so that only the App is measured. */
const workflow = (url: string): string => `
on: { workflow_dispatch: { inputs: { number: {} } } }
jobs: { towpath: { if: false, runs-on: ubuntu-latest, steps: [{ uses: ./.github/towpath/action, with: { app-url: "${url}" } }] } }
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

function percentiles(values: number[]): string {
  const sorted = values.toSorted((a, b) => a - b);
  return [0.5, 0.99, 1].map((share) => `${sorted[Math.ceil(values.length * share) - 1]?.toFixed(0)} ms`).join(", ");
}

function secondsOf({ user, system }: NodeJS.CpuUsage): number {
  return (user + system) / 1e6;
}

function machineSeconds(): number {
  return cpus().reduce((sum, { times: { user, nice, sys } }) => sum + user + nice + sys, 0) / 1000;
}

export default async function bench(): Promise<void> {
  const played = await playRun();
  const github = await startLocalGitHub({ openApi: false });
  const url = await freeAddress();
  const repositories = Array.from({ length: REPOSITORIES }, (_, index) => addRepository(github, index, url));
  const registration = register(github, url);
  const planned = Array.from({ length: (RAMP_SECONDS / 2 + SECONDS) * COMMANDS_PER_SECOND }, (_, index) => {
    const command = COMMANDS[index % COMMANDS.length] as (typeof COMMANDS)[number];
    const repo = repositories[index % REPOSITORIES] as Repository;
    const issue = addIssue(repo, github.actor("writer"), "Search", "Add a search.");
    const on = command.stored ? copyRun(played, repo, issue, registration) : issue;
    return { ...command, repo, on, thread: issue.number };
  });
  await github.settled();
  for (const repo of repositories) registration.repositories.add(repo);
  const NODE_OPTIONS = `--expose-gc --import ${new URL("probe.mjs", import.meta.url)}`;
  const server = await startAppServer(registration, { LOG_LEVEL: "info", NODE_OPTIONS });
  const drained = registration.idle;
  registration.idle = async () => {};
  try {
    const commands: ((typeof planned)[number] & { comment: Comment; at: number })[] = [];
    const send = async (sent: number, due: number): Promise<void> => {
      const early = due - performance.now();
      await (early >= 1 ? sleep(early) : setImmediate());
      const repo = repositories[sent % REPOSITORIES] as Repository;
      if ((sent * COMMANDS_PER_SECOND) % PER_SECOND < COMMANDS_PER_SECOND) {
        const next = planned[commands.length] as (typeof planned)[number];
        const at = Date.now();
        commands.push({ ...next, at, comment: addComment(next.repo, github.actor(next.by), next.on, next.body) });
      } else if (sent % 7 === 0) addIssue(repo, github.actor("writer"), "A question", "How do I search?");
      else addComment(repo, github.actor("reader"), repo.issues[0] as Issue, "Looks good to me.");
    };
    const started = performance.now();
    for (let sent = 1; sent <= RAMP_DELIVERIES; sent++)
      await send(sent, started + Math.sqrt(sent / RAMP_DELIVERIES) * RAMP_SECONDS * 1000);
    await setImmediate();
    const ramp = { commands: commands.length, deliveries: registration.deliveries.length };

    const total = SECONDS * PER_SECOND;
    const began = performance.now();
    const before = { machine: machineSeconds(), own: secondsOf(process.cpuUsage()) };
    const probe = (): unknown => process.kill(server.pid as number, "SIGUSR2");
    probe();
    // A machine that cannot keep up sends fewer, and the table says so.
    for (let sent = 1; sent <= total && performance.now() - began < (SECONDS + 1) * 1000; sent++) {
      await send(sent, began + (sent * 1000) / PER_SECOND);
      if (sent % Math.floor(total / MEMORY_SAMPLES) === 0) probe();
    }
    const seconds = (performance.now() - began) / 1000;
    const [machine, own] = [machineSeconds() - before.machine, secondsOf(process.cpuUsage()) - before.own];
    await Promise.race([github.settled().then(drained), sleep(LONGEST_DRAIN_MS, null, { ref: false })]);

    const writes = github.requests.filter(({ method, status }) => method === "POST" && status < 300);
    const reacted = new Map(writes.toReversed().map(({ path, at }) => [path, at]));
    const dispatched = new Set(
      writes.map(({ path, body }) => `${path.split("/")[2]} ${JSON.parse(body ?? "{}").inputs?.number}`),
    );
    const lost = commands.filter(({ repo, on, thread, comment, reply }) => {
      const [answer, ...more] = on.comments.filter(({ id }) => id > comment.id);
      const hasJob = dispatched.has(`${repo.owner.login} ${thread}`);
      return reply ? hasJob || !answer?.body.includes(reply) || more.length > 0 : !hasJob || answer !== undefined;
    });
    const reactions = commands
      .slice(ramp.commands)
      .map(
        ({ repo, comment, at }) =>
          (reacted.get(`/repos/${repo.fullName}/issues/comments/${comment.id}/reactions`) ?? Infinity) - at,
      );
    const deliveries = registration.deliveries.slice(ramp.deliveries);
    const probes = server.lines.flatMap((line) => (line.startsWith("probe ") ? JSON.parse(line.slice(6)) : []));
    const megabytes = (key: string): string =>
      `${probes.map((probe) => Math.round(probe[key] / 2 ** 20)).join(", ")} MB`;
    const served = secondsOf(probes.at(-1).cpu) - secondsOf(probes[0].cpu);
    const every = `at the start and every ${Math.round(SECONDS / MEMORY_SAMPLES)} s`;
    const rows = {
      Deliveries: `${deliveries.length} in ${seconds.toFixed(1)} s, ${deliveries.filter(({ status }) => status !== 200).length} failed`,
      "Answered: median, 99%, slowest": percentiles(deliveries.map(({ milliseconds = Infinity }) => milliseconds)),
      "Commands, with the ramp's": `${commands.length}, ${commands.filter(({ stored }) => stored).length} on a stored run, ${lost.length} lost or answered wrongly`,
      "Reaction: median, 99%, slowest": percentiles(reactions),
      "API requests, with the ramp's": `${github.requests.length}, ${github.requests.filter(({ status }) => status === 403).length} over a limit`,
      "CPU time: the server, the local GitHub, all else": [served, own, Math.max(machine - served - own, 0)]
        .map((time) => `${time.toFixed(0)} s`)
        .join(", "),
      [`Heap and buffers after a collection, ${every}`]: megabytes("live"),
      [`Resident memory, ${every}`]: megabytes("rss"),
    };
    console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}, load ${loadavg()[0]?.toFixed(1)}\n`);
    console.log("| Measure | Result |\n|---|---|");
    for (const [measure, result] of Object.entries(rows)) console.log(`| ${measure} | ${result} |`);
  } finally {
    await server.stop("SIGKILL");
    await github.stop();
  }
}
