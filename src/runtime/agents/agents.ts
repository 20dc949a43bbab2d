import { statSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { split } from "shlex";
import type { Config } from "../../config/config.js";
import { ProblemError } from "../../problem.js";
import type { Box } from "../process/box.js";
import { type Environment, findProgram, realPath } from "../process/paths.js";
import type { Adapter } from "./adapter.js";
import { ADAPTERS } from "./adapters.js";
import type { AgentChoice, Agents } from "./agent.js";
import { type Arguments, callAgent, type ReadyAgent } from "./call.js";
import { unknownAgent } from "./choose.js";
import { command } from "./command.js";
import { credentialFor } from "./credential.js";
import { type InstalledAgent, install } from "./install.js";

export interface AgentsOptions {
  box: Box;
  env: Environment;
  config: Config;
  /** A private folder. Each call makes its own in there, and removes it. */
  scratch: string;
  /** Where pinned CLIs are installed and reused. */
  toolCache: string;
  mode: "runner" | "local";
  log(line: string): void;
  /** How long a rate limit or an outage may last before the call is given up. */
  patienceSeconds?: number;
}

export function createAgents(options: AgentsOptions): Agents {
  const { box, env, config, mode } = options;
  const installs = new Map<Adapter, Promise<InstalledAgent>>();
  const closing = new AbortController();
  const calls = new Set<Promise<unknown>>();

  const installOnce = (adapter: Adapter): Promise<InstalledAgent> => {
    const where = { ...options, toolCache: resolve(options.toolCache) };
    const installed = installs.get(adapter) ?? install(adapter, where, closing.signal);
    installs.set(adapter, installed);
    installed.catch(() => installs.delete(adapter));
    return installed;
  };

  const ready = async (choice: AgentChoice): Promise<ReadyAgent> => {
    if (choice.command) {
      const api = mode === "runner" && choice.api ? { ...adapterOf(choice.api), exposedLogin: undefined } : undefined;
      const credential = api && credentialFor({ ...api, title: choice.name }, choice.model, env, config);
      await box.prepare();
      const { name: title, command: argv } = choice;
      return { title, protocol: command, output: "text", argv, needs: argv.flatMap(namedFile), credential };
    }
    const adapter = adapterOf(choice.name);
    if (mode === "local") return usersOwn(adapter, env);
    const credential = credentialFor(adapter, choice.model, env, config);
    const [{ argv, folder }] = await Promise.all([installOnce(adapter), box.prepare()]);
    return { title: adapter.title, protocol: adapter, output: "events", argv, needs: [folder], credential };
  };

  return {
    prepare: async (choice) => void (await ready(choice)),
    run(request) {
      const signal = AbortSignal.any([request.signal, closing.signal]);
      const call = ready(request.agent).then((agent) => callAgent(agent, { ...request, signal }, options));
      calls.add(call);
      return call.finally(() => calls.delete(call));
    },
    async close() {
      closing.abort();
      await Promise.allSettled([...calls, ...installs.values()]);
    },
  };
}

function adapterOf(name: string): Adapter {
  const adapter = ADAPTERS.get(name);
  if (!adapter) throw unknownAgent(name);
  return adapter;
}

/** A link needs its target too. */
function namedFile(word: string): string[] {
  const real = realPath(word);
  return real && statSync(real).isFile() ? [...new Set([resolve(word), real])] : [];
}

/** The CLI on a person's own computer, with Spec Kit's two overrides. */
function usersOwn(adapter: Adapter, env: Environment): ReadyAgent {
  const prefix = `SPECKIT_INTEGRATION_${adapter.name.toUpperCase()}`;
  const standIn = env[`${prefix}_EXECUTABLE`]?.trim();
  const wanted = standIn || adapter.name;
  const program = isAbsolute(wanted) || wanted.includes("/") ? wanted : findProgram(wanted, env.PATH);
  if (!program) {
    throw new ProblemError({
      code: "agent.not-installed",
      message: `${adapter.title} is not installed: there is no \`${wanted}\` on PATH.`,
      next: `Install it with \`npm install --global ${adapter.npm.name}\` and log in, or choose another agent.`,
    });
  }
  return {
    title: adapter.title,
    protocol: adapter,
    output: standIn ? "either" : "events",
    argv: [program],
    ownArgs: argumentsIn(`${prefix}_EXTRA_ARGS`, env),
    needs: [],
  };
}

function argumentsIn(variable: string, env: Environment): Arguments {
  try {
    return { source: variable, words: split(env[variable] ?? "") };
  } catch (error) {
    throw new ProblemError({
      code: "agent.arguments",
      message: `${variable} cannot be split into arguments: ${(error as Error).message}.`,
      next: "Quote it as you would in a shell.",
    });
  }
}
