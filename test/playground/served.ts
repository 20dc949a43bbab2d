import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, expect } from "@jest/globals";
import { ROOT } from "./stage.js";
import { PLAY } from "./terminal/addresses.mjs";

export const ISSUE = { title: "Search", body: "Find notes.", labels: ["towpath"] };

const servers: ChildProcess[] = [];
afterAll(() => Promise.all(servers.map((server) => server.kill() && once(server, "exit"))));

/** Standard input is left open. */
function startPlay(port: string, args: string[]) {
  const env = { PATH: process.env.PATH, TOWPATH_PLAYGROUND: port };
  let child;
  const ended = new Promise<{ code: number; stdout: string; stderr: string }>((resolve) => {
    child = execFile(process.execPath, [PLAY, ...args], { env }, (_, stdout, stderr) =>
      resolve({ code: child.exitCode, stdout, stderr }),
    );
  });
  return Object.assign(ended, { child });
}

/** The playground as a person starts it, with nothing of this environment but PATH, a REST client for `writer`, and `play`. */
export async function servePlayground(args: string[], env: Record<string, string> = {}) {
  const server = spawn(
    process.execPath,
    ["--import", "tsx", join(ROOT, "test/playground/main.ts"), "--json", ...args],
    {
      cwd: ROOT,
      env: { PATH: process.env.PATH, ...env },
      stdio: ["ignore", "pipe", "inherit"],
    },
  );
  servers.push(server);
  const [line] = await once(createInterface(server.stdout), "line");
  const { api, repo, cloneUrl, tokens } = JSON.parse(line);
  const call = async (path: string, body?: object): Promise<any> => {
    const headers = { authorization: `Bearer ${tokens.writer}` };
    const options = { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) };
    return (await fetch(`${api}/repos/${repo}/${path}`, options)).json();
  };
  /** Posts as `writer`, and waits until the working job that this starts has passed. */
  const act = async (path: string, body: object) => {
    const runs = async () => (await call("actions/runs?per_page=100")).workflow_runs;
    const passed = (all) => all.filter(({ name, conclusion }) => name === "Towpath" && conclusion === "success").length;
    const wanted = passed(await runs()) + 1;
    await call(path, body);
    for (let all = []; passed(all) < wanted; all = await runs()) {
      expect(all.filter(({ conclusion }) => conclusion === "failure")).toEqual([]);
      await sleep(200);
    }
  };
  const start = (...args: string[]) => startPlay(new URL(api).port, args);
  const playWithInput = (input: string, ...args: string[]) => {
    const started = start(...args);
    started.child.stdin?.on("error", () => {}).end(input);
    return started;
  };
  /** What a terminal command printed, once it has ended with this exit code. */
  const play = async (code: number, ...args: string[]) => {
    const result = await playWithInput("", ...args);
    expect({ args, ...result }).toEqual({ args, ...result, code });
    return result.stdout + result.stderr;
  };
  return { cloneUrl, tokens, call, act, start, play, playWithInput };
}
