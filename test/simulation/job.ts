import { fileURLToPath } from "node:url";
import { NO_USAGE } from "../../src/engine/state.js";
import { createApi, type Transport } from "../../src/github/client/api.js";
import { handleTrigger, type Trigger } from "../../src/github/job/trigger.js";
import type { Services } from "../../src/github/services.js";
import { type Clock, PassingFault } from "../../src/retry.js";
import type { AgentReply, AgentRequest } from "../../src/runtime/agents/agent.js";
import { folderProject } from "../../src/runtime/journal/folder-project.js";
import type { Box } from "../../src/runtime/process/box.js";
import { jsonResponse } from "../local-github/core/http.js";
import { type Actor, type ApiRequest, createRun, finishRun, type Run, startJob } from "../local-github/index.js";
import { BUG, findFilesWith } from "./contents.js";
import { FaultyRepository } from "./lasting-faults.js";
import { type MemoryCheckout, textAt } from "./memory-repository.js";
import { type JobRecord, type StepRecord, WORKFLOW_FILE, type World } from "./world.js";

const CATALOG = fileURLToPath(new URL("../../workflows-catalog", import.meta.url));
const PERMISSIONS = {
  actions: "write",
  checks: "read",
  contents: "write",
  issues: "write",
  "pull-requests": "write",
  statuses: "write",
} as const;
const FAULTS = { "5xx": 4, "reply lost": 4, "rate limit": 2, outage: 1 };
const INJECTED = /Server Error|fetch failed|other side closed|rate limit|injected/;

/** One Actions job: the real `handleTrigger`, with every effect delayed by the scheduler and open to faults. */
export function runJob(world: World, trigger: Trigger, run: Run = createRun(world.repo, { path: WORKFLOW_FILE })) {
  const { hub, repo, time, dice } = world;
  const job = startJob(run, PERMISSIONS);
  const stop = new AbortController();
  const record: JobRecord = { runId: run.id, startedAt: time.now };
  let hadPassingFault = false;
  const note = (line: string) => world.note(`job ${run.number}: ${line}`);
  const end = (conclusion: "success" | "failure") => {
    if (conclusion === "failure") {
      record.wasCutShort ||= hadPassingFault;
      world.needsSweep = true;
    }
    time.end(job);
    finishRun(run, conclusion);
  };
  const kill = (why: string) => {
    world.count(why);
    note("dies");
    record.wasCutShort = true;
    end("failure");
    return new Promise<never>(() => {});
  };
  let outageEnds = 0;

  /** The fault, if any, is drawn once the request has arrived. A job may die before it or after it. */
  async function network<T>(what: string, effect: () => T | Promise<T>, fail: (fault: string) => T): Promise<T> {
    await time.sleep(job, dice.between(20, 400));
    if (dice.chance(world.weather.kill)) return kill("killed");
    if (dice.chance(world.weather.kill / 4) && !stop.signal.aborted) {
      world.count("job cancelled");
      record.wasCutShort = true;
      stop.abort();
      time.after(10_000, () => kill("killed"), { owner: job });
    }
    const drawn = dice.chance(world.weather.effect) ? dice.weighted(FAULTS) : undefined;
    if (drawn) world.count(drawn);
    if (drawn === "outage") outageEnds = time.now + dice.between(5000, 30_000);
    const fault = time.now < outageEnds ? "outage" : drawn;
    note(`${what}${fault ? ` (${fault})` : ""}`);
    hadPassingFault ||= fault !== undefined;
    if (fault && fault !== "reply lost") return fail(fault);
    if (!fault && what.startsWith("fetch refs/heads/towpath/")) record.fetchedWorkAt = time.now;
    world.acting = record;
    const result = await effect();
    world.acting = undefined;
    if (dice.chance(world.weather.kill)) return kill("killed");
    return fault ? fail(fault) : result;
  }

  const fetch: Transport = async (url, init) => {
    const request = { url, method: init.method, headers: init.headers, body: init.body } as ApiRequest;
    const what = `${request.method} ${url.replace(repo.apiUrl, "")} ${request.body?.slice(0, 150) ?? ""}`;
    const { status, headers, body = "" } = await network(what, () => hub.handle(request), failedResponse);
    // Node's own Response costs more than the local GitHub takes to answer.
    const arrayBuffer = async () => new Uint8Array(Buffer.from(body)).buffer;
    return { url, status, headers: new Map(Object.entries(headers)), arrayBuffer };
  };
  const repository = new FaultyRepository(
    repo,
    hub.authenticate(`token ${job.token}`) as Actor,
    world.folder,
    (what, effect) =>
      network(what, effect, (fault) => {
        throw new PassingFault(`git failed: injected ${fault}`);
      }),
  );
  let lastStep: StepRecord | undefined;
  repository.strikes = (fault) => {
    const strikes = world.strikes(fault);
    if (strikes && lastStep && fault !== "refused ref") lastStep.outcome = "threw";
    return strikes;
  };
  const clock: Clock = {
    now: () => new Date(time.now),
    sleep: (milliseconds, signal) => time.sleep(job, milliseconds, signal, signal ? {} : { blocks: job, retry: true }),
  };

  async function step(name: string, longest: number, signal: AbortSignal) {
    note(`step ${name}`);
    time.loading.delete(job);
    world.onStep(name, run.id);
    const begun: StepRecord = { name, job: record, at: time.now, isTooLate: signal.aborted };
    lastStep = begun;
    world.steps.push(begun);
    await time.sleep(job, dice.between(300, longest), signal);
    record.wasCutShort ||= signal.aborted;
    if (dice.chance(world.weather.kill * 8)) await kill("killed in a step");
    if (repository.strikes(name === "check" ? "check throws" : "agent throws")) throw new Error("injected for good");
    return begun;
  }

  /** It runs beside the steps, so it is not one of them. */
  async function answerQuestion(signal: AbortSignal): Promise<AgentReply> {
    note("answers a question");
    world.answeringJobs.push(record);
    await time.sleep(job, dice.between(300, 35_000), signal);
    record.wasCutShort ||= signal.aborted;
    if (dice.chance(world.weather.kill * 8)) await kill("killed in an answer");
    if (signal.aborted) throw new Error("injected: stopped");
    return { usage: NO_USAGE, blockedHosts: [], kind: "answered", text: "Because." };
  }

  async function agent({ prompt, signal }: AgentRequest): Promise<AgentReply> {
    const role = /# Role: (\w+)/.exec(prompt)?.[1] ?? "";
    const base = { usage: NO_USAGE, blockedHosts: [] };
    if (role === "Ask") return answerQuestion(signal);
    const begun = await step(role, 35_000, signal);
    const problem = { code: "agent.interrupted", message: "Interrupted.", next: "" };
    if (signal.aborted) return { ...base, kind: "failed", problem, exitCode: -15, timedOut: false };
    world.prompts.push(prompt);
    if (role === "build" && !prompt.includes("\nA: ") && dice.chance(0.2)) {
      begun.outcome = "asked";
      return { ...base, kind: "answered", text: '<towpath-questions>[{"text": "Which?"}]</towpath-questions>' };
    }
    const { written, head } = repository.checkout as MemoryCheckout;
    const conflicts = /<conflicts>\n([\s\S]*?)\n<\/conflicts>/.exec(prompt)?.[1]?.split("\n");
    if (conflicts) {
      world.count("conflict");
      const resolutions = conflicts.map((line) => {
        const { path } = JSON.parse(line);
        written[path] = textAt(repo, head, path)?.replace(/^[<=>]{7}.*\n/gm, "") ?? "";
        return { path, take: "combined", reason: "Both sides are kept." };
      });
      return { ...base, kind: "answered", text: `<towpath-result>${JSON.stringify({ resolutions })}</towpath-result>` };
    }
    written[`${role}.txt`] = `Written at ${time.now}\n`;
    if (role === "build") world.builtSpecs.add(textAt(repo, head, "spec.txt"));
    const threads = [...prompt.matchAll(/<inline-comment thread="(\d+)"/g)].map(([, id]) => id);
    const replies = threads.map((id) => `<towpath-reply thread="${id}" changed="yes">Done.</towpath-reply>`);
    return { ...base, kind: "answered", text: ["Done.", ...replies].join("\n") };
  }

  const shell: Box["shell"] = async ({ signal }) => {
    const { head } = repository.checkout as MemoryCheckout;
    await step("check", 5000, signal);
    const ended = signal.aborted ? "signal" : undefined;
    const exitCode = ended ? -15 : Math.min(findFilesWith(repo, head, BUG).length, 1);
    if (exitCode === 1) world.count("tests fail");
    if (exitCode === 0) world.passedTrees.add(repo.git.commit(head)?.tree ?? "");
    return { exitCode, stdout: "", stderr: "", ended, blockedHosts: [] };
  };
  const nothing = async () => {};
  const span = dice.chance(world.weather.shortJob) ? 45_000 : 6 * 3600_000;
  const services: Services = {
    api: createApi({
      token: () => job.token,
      fullName: repo.fullName,
      apiUrl: hub.url,
      graphqlUrl: `${hub.url}/graphql`,
      clock,
      fetch,
    }),
    repository,
    clock,
    job: {
      runId: run.id,
      attempt: 1,
      startedAt: clock.now(),
      endsAt: new Date(time.now + span),
      signal: stop.signal,
    },
    url: repo.htmlUrl,
    defaultBranch: repo.defaultBranch,
    workflowFile: "towpath.yml",
    refPrefix: "refs/towpath",
    bot: "github-actions[bot]",
    catalog: { files: folderProject(CATALOG), folder: CATALOG },
    secrets: [],
    tools: () => ({
      box: {
        sandboxed: true,
        prepare: nothing,
        close: nothing,
        shell,
        run: (program) => shell({ ...program, script: "" }),
      },
      agents: { prepare: nothing, close: nothing, run: agent },
    }),
    log(line) {
      note(line);
      if (line.startsWith("Step ")) time.loading.add(job);
    },
  };

  time.begin(job);
  world.count("job");
  note(JSON.stringify(trigger));
  time.after(span, () => kill("timed out"), { owner: job });
  handleTrigger(services, trigger).then(
    () => end("success"),
    (error) => {
      note(`fails: ${error.message}`);
      world.expect(INJECTED.test(error.message), `a job crashed: ${error.stack}`);
      end("failure");
    },
  );
}

function failedResponse(fault: string) {
  if (fault === "reply lost") throw new TypeError("fetch failed");
  return fault === "rate limit"
    ? jsonResponse(403, { message: "You have exceeded a secondary rate limit." }, { "retry-after": "40" })
    : jsonResponse(502, { message: "Server Error" });
}
