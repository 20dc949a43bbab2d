import { randomUUID } from "node:crypto";
import { mkdirSync, mkdtempSync, readdirSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { addUsage } from "../../engine/fold.js";
import { NO_USAGE } from "../../engine/state.js";
import { ProblemError } from "../../problem.js";
import { removeEntry } from "../folders/entries.js";
import { MAX_OUTPUT_BYTES, type Program } from "../process/box.js";
import { within } from "../process/paths.js";
import type { AgentReport, Call, Launch, Protocol } from "./adapter.js";
import type { AgentReply, AgentRequest, AgentSession } from "./agent.js";
import type { AgentsOptions } from "./agents.js";
import { collectSession, readLeftFile, restoreSession, writeFiles } from "./call-folder.js";
import { classifyCall } from "./call-outcome.js";
import { countUsage } from "./call-usage.js";
import type { Credential } from "./credential.js";
import { hiddenPaths } from "./hidden-paths.js";
import { type KeyProxy, openKeyProxy } from "./key-proxy.js";
import { SECRET_NAMES } from "./keys.js";
import type { Meter } from "./metering/meter.js";
import { type OutputKind, parseJson, Transcript } from "./transcript.js";
import { Watchdog } from "./watchdog.js";

/** An agent that is installed and has its key. */
export interface ReadyAgent {
  title: string;
  protocol: Protocol;
  output: OutputKind;
  argv: readonly string[];
  /** From the person's own environment. */
  ownArgs?: Arguments;
  /** Paths that it must be able to read. */
  needs: readonly string[];
  credential?: Credential;
}

export interface Arguments {
  /** The key or variable that holds them. */
  source: string;
  words: readonly string[];
}

/** One call, with what was opened for it. */
interface Stage {
  agent: ReadyAgent;
  request: AgentRequest;
  options: AgentsOptions;
  home: string;
  watchdog: Watchdog;
  proxy?: KeyProxy;
  meter?: Meter;
}

/** Long enough for a per-minute rate limit to pass. */
const PATIENCE_SECONDS = 65;
const SPEC_KIT_SCRIPTS = ".specify/scripts/bash";
const TRANSFER_SECONDS = 120;
const MAX_SUMMARY_BYTES = 1024 * 1024;
/** An id becomes an argument and part of a glob. */
const SESSION_ID = /^\w[\w-]{0,127}$/;
const NO_SESSION: AgentReply = { kind: "no-session", usage: NO_USAGE, blockedHosts: [] };

export async function callAgent(agent: ReadyAgent, request: AgentRequest, options: AgentsOptions): Promise<AgentReply> {
  if (!options.box.sandboxed) {
    refuseBypass(agent, { source: "integration_args", words: request.extraArgs });
    if (agent.ownArgs) refuseBypass(agent, agent.ownArgs);
  }
  mkdirSync(options.scratch, { recursive: true });
  const home = realpathSync(mkdtempSync(join(options.scratch, "agent-")));
  const watchdog = new Watchdog(options.config.idle_minutes, options.patienceSeconds ?? PATIENCE_SECONDS);
  const stage: Stage = { agent, request, options, home, watchdog };
  try {
    if (agent.credential?.kind === "proxied") {
      const { Meter } = await import("./metering/meter.js");
      stage.meter = new Meter(agent.credential.api.vendor, request.onCost);
      stage.proxy = await openKeyProxy(agent.credential, {
        meter: stage.meter,
        watchdog,
        maySpend() {
          if (request.costLeft() <= 0) watchdog.raise("budget");
          return watchdog.alarm !== "budget";
        },
      });
    }
    return await converse(stage);
  } finally {
    stage.proxy?.close();
    watchdog.stop();
    await removeEntry(home);
  }
}

function refuseBypass({ protocol, title }: ReadyAgent, { source, words }: Arguments): void {
  if (!protocol.bypass?.test(words.join(" "))) return;
  throw new ProblemError({
    code: "agent.bypass",
    message: `An argument in \`${source}\` would switch off ${title}'s permission checks outside the sandbox.`,
    next: `Remove it, and allow what the agent needs in ${title}'s own settings.`,
  });
}

async function converse(stage: Stage): Promise<AgentReply> {
  const { agent, request, options, home, watchdog, meter } = stage;
  const { protocol } = agent;
  const started = performance.now();
  const session = restore(stage);
  const launch = (session || !request.session) && protocol.launch(describe(stage, session));
  if (!launch) return NO_SESSION;
  writeFiles(home, launch.files ?? {});
  for (const folder of launch.folders ?? []) mkdirSync(join(home, folder), { recursive: true });
  if (launch.importArgs) {
    const imported = await options.box.run(program(stage, launch, launch.importArgs));
    if (imported.exitCode !== 0 && !request.signal.aborted) return NO_SESSION;
  }

  const transcript = new Transcript(protocol, agent.output, watchdog, request.onProgress);
  const { timeoutSeconds } = request;
  const result = await options.box.run({
    ...program(stage, launch, launch.args),
    stdin: request.prompt,
    onLine: transcript.add,
    timeoutSeconds,
    signal: AbortSignal.any([request.signal, watchdog.signal]),
  });
  watchdog.stop();
  const summary = launch.summaryFile && readLeftFile(home, launch.summaryFile, MAX_SUMMARY_BYTES);
  if (summary) protocol.read(parseJson(summary.toString()), transcript.report);

  const outcome = classifyCall({
    ...{ title: agent.title, protocol, secret: agent.credential?.secret, choice: request.agent },
    resumed: session !== undefined,
    ...{ idleMinutes: options.config.idle_minutes, timeoutSeconds, result, transcript, watchdog },
  });
  if (outcome.kind === "no-session") return NO_SESSION;
  const isFull = outcome.kind === "failed" && outcome.problem.code === "agent.context";
  const kept = isFull ? undefined : await keep(stage, launch, transcript.report);
  stage.proxy?.close();
  const before = request.session?.from.usage ?? NO_USAGE;
  const usage = countUsage(protocol, transcript.report, before, meter?.total);
  return {
    // A session that is full cannot be continued, so the step goes on in a new one.
    ...(isFull && session ? { kind: "no-session" } : outcome),
    usage: { ...usage, seconds: Math.round(performance.now() - started) / 1000 },
    ...(kept && { session: { ...kept, usage: addUsage(before, usage) } }),
    blockedHosts: result.blockedHosts,
    priceNote: meter?.priceNote,
  };
}

/** On a person's computer, a CLI keeps its own sessions. */
function carriesFiles({ agent, options }: Stage): boolean {
  return options.mode === "runner" || agent.output === "text";
}

function restore(stage: Stage): Call["session"] {
  const { agent, request, home } = stage;
  if (!request.session) return undefined;
  const { from, mode } = request.session;
  if (from.agent !== request.agent.name || !SESSION_ID.test(from.id)) return undefined;
  const files = carriesFiles(stage) ? restoreSession(home, agent.protocol.sessionFiles(from.id), from.files) : [];
  return carriesFiles(stage) && files.length === 0 ? undefined : { id: from.id, fork: mode === "fork", files };
}

async function keep(stage: Stage, launch: Launch, report: AgentReport): Promise<AgentSession | undefined> {
  const { agent, request, options, home } = stage;
  const id = agent.output === "text" ? randomUUID() : report.sessionId;
  if (!id || !SESSION_ID.test(id)) return undefined;
  const session = { agent: request.agent.name, id, files: {} };
  if (!carriesFiles(stage)) return session;
  if (launch.exportSession) {
    const { file, args } = launch.exportSession;
    // Away from the work tree, which may have gained plugins since.
    const exporter = program(
      { ...stage, request: { ...request, folder: home, readOnly: false } },
      { ...launch, nestedInstructions: undefined },
      args(id),
    );
    // To a file, because a CLI that exits at once leaves a pipe half written.
    const argv = ["/bin/sh", "-c", 'rm -f "$0" && exec "$@" >"$0"', join(home, file), ...exporter.argv];
    if ((await options.box.run({ ...exporter, argv })).exitCode !== 0) return undefined;
  }
  const files = collectSession(home, agent.protocol.sessionFiles(id));
  return Object.keys(files).length > 0 ? { ...session, files } : undefined;
}

function describe({ agent, request, options, home, proxy }: Stage, session: Call["session"]): Call {
  const { folder, readOnly, readableFolders = [] } = request;
  const writableFolders = request.mounts
    .filter(({ path, writable }) => writable && !readOnly && !within(folder, path))
    .map(({ path }) => path)
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isDirectory());
  const may = options.box.sandboxed ? "everything" : readOnly ? "read" : "edit";
  return {
    ...{ folder, readOnly, may, home, session, writableFolders, readableFolders, model: request.agent.model },
    effort: request.agent.effort,
    maxCost: request.costLeft(),
    pictures: readableFolders.flatMap((readable) => listNamedPictures(readable, request.prompt)),
    scripts: may === "edit" ? specKitScripts(folder) : [],
    extraArgs: [...request.extraArgs, ...(agent.ownArgs?.words ?? [])],
    ...(options.mode === "runner" && { runner: { proxy } }),
  };
}

function listNamedPictures(folder: string, prompt: string): string[] {
  const paths = readdirSync(folder).map((name) => join(folder, name));
  return paths.filter((path) => /\.(png|jpg|gif|webp)$/.test(path) && prompt.includes(path));
}

function specKitScripts(folder: string): string[] {
  if (!statSync(join(folder, SPEC_KIT_SCRIPTS), { throwIfNoEntry: false })?.isDirectory()) return [];
  return readdirSync(join(folder, SPEC_KIT_SCRIPTS))
    .filter((name) => /^[\w-]+\.sh$/.test(name))
    .flatMap((name) => ["", "./", `${folder}/`].map((start) => `${start}${SPEC_KIT_SCRIPTS}/${name}`))
    .filter((script) => /^[\w./-]+$/.test(script));
}

function program({ agent, request, options, home, proxy }: Stage, launch: Launch, args: readonly string[]): Program {
  const { folder, readOnly, disposable, userFolders, signal } = request;
  const { sandboxed } = options.box;
  const exposed = agent.credential?.kind === "exposed" ? agent.credential : undefined;
  const readable = [...agent.needs, ...(request.readableFolders ?? [])];
  const needs = readable.filter((path) => !within(folder, path)).map((path) => ({ path, writable: false }));
  return {
    ...{ folder, readOnly, signal, home, timeoutSeconds: TRANSFER_SECONDS, maxOutputBytes: MAX_OUTPUT_BYTES },
    ...{ disposable, userFolders },
    argv: [...agent.argv, ...args],
    env: {
      ...(options.mode === "runner" && !sandboxed && withoutTheJob(options.env, home)),
      ...request.env,
      ...launch.env,
      ...(exposed && { [exposed.secret]: exposed.value }),
    },
    mounts: [...needs, ...request.mounts],
    ports: proxy && [proxy.port],
    hosts: exposed?.hosts,
    hidden: hiddenPaths(agent.title, folder, launch, sandboxed),
  };
}

/** A box without a sandbox hands its own environment on, so what points at the job's secrets and settings is blanked. */
function withoutTheJob(env: AgentsOptions["env"], home: string): Record<string, string> {
  const blanked = Object.keys(env).filter(
    (name) => SECRET_NAMES.includes(name) || /^(ACTIONS_|INPUT_|XDG_|(GH|GITHUB)_TOKEN$)/.test(name),
  );
  return { ...Object.fromEntries(blanked.map((name) => [name, ""])), HOME: home };
}
