import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, expect } from "@jest/globals";
import { ROOT } from "./stage.js";

export const ISSUE = { title: "Search", body: "Find notes.", labels: ["towpath"] };

const servers: ChildProcess[] = [];
afterAll(() => Promise.all(servers.map((server) => server.kill() && once(server, "exit"))));

/** The playground as a person starts it, with nothing of this environment but PATH, and a REST client for `writer`. */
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
  return { cloneUrl, tokens, call, act };
}
