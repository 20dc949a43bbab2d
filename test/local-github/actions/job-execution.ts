import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { parse } from "yaml";
import { idTokenVariables } from "../apps/oidc.js";
import type { HostedRepository } from "../hosted-repository.js";
import type { Job } from "../model/types.js";
import { checkout } from "./checkout.js";
import { githubVariables } from "./contexts.js";
import { type Contexts, holds, interpolate, interpolateAll, type Outcome } from "./expressions.js";
import { JobLog } from "./job-log.js";
import { killTree, signal } from "./process-tree.js";
import { type Triggered, tokenPermissions } from "./triggers.js";
import type { JobDefinition, Step } from "./workflows.js";

export interface RunnerOptions {
  /** Added to every step's environment; it may replace PATH. */
  runnerEnv: Record<string, string>;
  /** From SIGINT to SIGTERM, and from SIGTERM to the kill. */
  cancelGraceMs: [number, number];
}

const COMMAND_FILES = ["OUTPUT", "ENV", "PATH", "STATE", "STEP_SUMMARY"];

function readAssignments(file: string): Record<string, string> {
  const assignment = /^([^=\n]+?)(?:<<(.+)\n([\s\S]*?)\n?^\2|=(.*))$/gm;
  return Object.fromEntries(
    [...readFileSync(file, "utf8").matchAll(assignment)].map(([, key, , block, line]) => [key, block ?? line]),
  );
}

/** One job on one fresh runner. */
export class JobExecution {
  readonly #job: Job;
  readonly #triggered: Triggered;
  readonly #definition: JobDefinition;
  readonly #options: RunnerOptions;
  readonly #log: JobLog;
  readonly #folders: Record<"home" | "temp" | "tools" | "workspace", string>;
  readonly #contexts: Contexts & { github: Record<string, unknown> };
  readonly #groups: number[] = [];
  #env: Record<string, string> = {};
  #path: string[] = [];
  #outcome: Outcome = "success";
  #killed = false;
  #child: ChildProcess | undefined;

  constructor(
    job: Job,
    triggered: Triggered,
    definition: JobDefinition,
    contexts: Contexts,
    folder: string,
    options: RunnerOptions,
  ) {
    const { repo } = triggered.event;
    this.#job = job;
    this.#triggered = triggered;
    this.#definition = definition;
    this.#options = options;
    const workspace = join(folder, "work", repo.name, repo.name);
    this.#folders = { home: join(folder, "home"), temp: join(folder, "temp"), tools: join(folder, "tools"), workspace };
    const secrets = { ...(triggered.source.untrusted ? {} : repo.secrets), GITHUB_TOKEN: job.token };
    this.#log = new JobLog(job, Object.values(secrets));
    const { temp, tools } = this.#folders;
    this.#contexts = {
      ...contexts,
      github: { ...(contexts.github as object), token: job.token, workspace, event_path: join(temp, "event.json") },
      runner: {
        os: process.platform === "darwin" ? "macOS" : "Linux",
        arch: process.arch.toUpperCase(),
        temp,
        tool_cache: tools,
      },
      secrets,
    };
  }

  kill(): void {
    this.#killed = true;
    if (this.#child?.pid) killTree(this.#child.pid);
  }

  cancel(): void {
    if (this.#outcome === "cancelled") return;
    this.#outcome = "cancelled";
    const child = this.#child;
    const pid = child?.pid;
    if (!child || !pid) return;
    const [first, second] = this.#options.cancelGraceMs;
    signal(pid, "SIGINT");
    const timers = [setTimeout(() => signal(pid, "SIGTERM"), first), setTimeout(() => killTree(pid), first + second)];
    child.once("exit", () => timers.forEach(clearTimeout));
  }

  async run(): Promise<{ outcome: Outcome; outputs: Record<string, string> }> {
    const timeout = setTimeout(() => this.cancel(), (this.#definition["timeout-minutes"] ?? 360) * 60_000);
    try {
      for (const folder of Object.values(this.#folders)) mkdirSync(folder, { recursive: true });
      writeFileSync(String(this.#contexts.github.event_path), JSON.stringify(this.#triggered.event.payload));
      this.#env = interpolateAll({ ...this.#triggered.workflow.env, ...this.#definition.env }, this.#contexts);
      for (const [index, step] of (this.#definition.steps ?? []).entries()) {
        if (!this.#killed) await this.#step(step, index);
      }
      return {
        outcome: this.#killed ? "failure" : this.#outcome,
        outputs: interpolateAll(this.#definition.outputs, this.#contexts),
      };
    } catch (error) {
      this.#log.write(`##[error]${(error as Error).message}`);
      return { outcome: "failure", outputs: {} };
    } finally {
      clearTimeout(timeout);
      for (const group of this.#groups) signal(-group, "SIGKILL");
    }
  }

  async #step(step: Step, index: number): Promise<void> {
    const before = { ...this.#contexts, env: this.#env, job: { status: this.#outcome } };
    const env = { ...this.#env, ...interpolateAll(step.env, before) };
    const contexts = { ...before, env };
    if (!holds(step.if, contexts, this.#outcome)) return;
    const file = (name: string): string => join(this.#folders.temp, `step-${index}-${name.toLowerCase()}`);
    for (const name of COMMAND_FILES) writeFileSync(file(name), "");
    const variables = { ...env, ...Object.fromEntries(COMMAND_FILES.map((name) => [`GITHUB_${name}`, file(name)])) };
    this.#log.write(`##[group]Run ${step.uses ?? String(step.run).split("\n", 1)[0]}\n##[endgroup]`);
    let outcome: Outcome = "success";
    try {
      if (step.uses) await this.#use(step.uses, interpolateAll(step.with, contexts), variables, contexts);
      else {
        writeFileSync(file("script"), interpolate(step.run, contexts));
        const flags = step.shell === "bash" ? ["--noprofile", "--norc", "-eo", "pipefail"] : ["-e"];
        await this.#spawn(step.shell ?? "bash", [...flags, file("script")], variables, step["working-directory"]);
      }
    } catch (error) {
      this.#log.write(`##[error]${(error as Error).message}`);
      outcome = "failure";
      if (this.#outcome === "success" && !step["continue-on-error"]) this.#outcome = "failure";
    }
    this.#env = { ...this.#env, ...readAssignments(file("ENV")) };
    this.#path = [...readFileSync(file("PATH"), "utf8").split("\n").filter(Boolean).reverse(), ...this.#path];
    this.#job.summary += this.#log.masked(readFileSync(file("STEP_SUMMARY"), "utf8"));
    const result = {
      outcome,
      conclusion: step["continue-on-error"] ? "success" : outcome,
      outputs: readAssignments(file("OUTPUT")),
    };
    if (step.id) this.#contexts.steps = { ...(this.#contexts.steps as object), [step.id]: result };
  }

  async #use(
    uses: string,
    given: Record<string, string>,
    env: Record<string, string>,
    contexts: Contexts,
  ): Promise<void> {
    const { event, source } = this.#triggered;
    const { workspace } = this.#folders;
    if (uses.startsWith("actions/checkout@")) {
      const readable = tokenPermissions(this.#triggered, this.#definition.permissions).contents;
      if (!readable && event.repo.settings.private) throw new Error("Repository not found.");
      return checkout(event.repo as HostedRepository, workspace, given, { ...source, token: this.#job.token });
    }
    const folder = uses.startsWith("./") ? resolve(workspace, uses) : await this.#download(uses);
    const manifest = ["action.yml", "action.yaml"].map((name) => join(folder, name)).find(existsSync);
    if (!manifest) throw new Error(`Can't find 'action.yml', 'action.yaml' or 'Dockerfile' under '${folder}'.`);
    const { inputs = {}, runs } = parse(readFileSync(manifest, "utf8"));
    if (!/^node\d+$/.test(runs.using)) throw new Error(`The local GitHub runs only node actions, not ${runs.using}`);
    const defaults = Object.entries<any>(inputs).map(([name, input]) => [name, interpolate(input.default, contexts)]);
    const values = [...defaults, ...Object.entries(given)].map(([name, value]) => [
      `INPUT_${name?.replaceAll(" ", "_").toUpperCase()}`,
      value,
    ]);
    return this.#spawn(process.execPath, [join(folder, runs.main)], { ...env, ...Object.fromEntries(values) });
  }

  async #download(uses: string): Promise<string> {
    const [, name = "", path = "", ref = ""] = /^([^/]+\/[^/@]+)\/?([^@]*)@(.+)$/.exec(uses) ?? [];
    const repo = this.#triggered.event.repo.hub.repository(name) as HostedRepository | undefined;
    if (!repo) throw new Error(`Unable to resolve action ${uses}, repository not found`);
    const folder = join(this.#folders.workspace, "../_actions", name, ref);
    await checkout(repo, folder, { ref, "persist-credentials": "false" }, { ref, sha: "", token: "" });
    return join(folder, path);
  }

  #environment(own: Record<string, string>): Record<string, string> {
    const { home } = this.#folders;
    const { runner, github } = this.#contexts;
    const identified = tokenPermissions(this.#triggered, this.#definition.permissions)["id-token"] === "write";
    const base = {
      PATH: [dirname(process.execPath), process.env.PATH].join(delimiter),
      HOME: home,
      LANG: "C.UTF-8",
      CI: "true",
      GITHUB_ACTIONS: "true",
      GIT_CONFIG_NOSYSTEM: "1",
      ...Object.fromEntries(
        Object.entries(runner as object).map(([key, value]) => [`RUNNER_${key.toUpperCase()}`, value]),
      ),
      ...(identified && idTokenVariables(this.#triggered.event.repo.hub, this.#job.token)),
      ...this.#options.runnerEnv,
      ...own,
      ...githubVariables(github),
    };
    return { ...base, PATH: [...this.#path, base.PATH].join(delimiter) };
  }

  async #spawn(program: string, args: string[], env: Record<string, string>, folder = ""): Promise<void> {
    const cwd = resolve(this.#folders.workspace, folder);
    const child = spawn(program, args, {
      cwd,
      env: this.#environment(env),
      detached: true,
      stdio: ["ignore", "pipe", "pipe"],
    });
    this.#child = child;
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input, crlfDelay: Infinity }).on("line", (line) => this.#log.output(line));
    }
    const closed = new Promise((done) => child.once("close", done));
    const [code, killedBy] = await once(child, "exit").finally(() => {
      this.#child = undefined;
    });
    // The id of an empty group is free for any other process to take, so it must not be kept for killing later.
    if (child.pid && signal(-child.pid, 0)) this.#groups.push(child.pid);
    // A process left in the background may hold the pipes open for ever.
    await Promise.race([closed, sleep(1000, undefined, { ref: false })]);
    child.stdout.destroy();
    child.stderr.destroy();
    if (code !== 0) throw new Error(`Process completed with ${killedBy ?? `exit code ${code}`}.`);
  }
}
