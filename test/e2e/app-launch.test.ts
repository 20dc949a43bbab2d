import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "@jest/globals";
import { Octokit } from "@octokit/rest";
import { startLocalGitHub } from "../local-github/index.js";
import { APP_ID, freeAddress, register } from "../playground/app-server.js";
import { ROOT } from "../playground/stage.js";

const { PATH } = process.env;

test("`playground --app` answers through the App with no job, and stops the App with itself", async () => {
  const args = ["--import", "tsx", "test/playground/main.ts", "--json", "--app"];
  const playground = spawn(process.execPath, args, { cwd: ROOT, env: { PATH }, stdio: ["ignore", "pipe", "inherit"] });
  let health = "";
  try {
    const { api, repo: fullName, tokens } = JSON.parse((await once(createInterface(playground.stdout), "line"))[0]);
    const [owner, repo] = fullName.split("/");
    const { issues, actions, repos } = new Octokit({ baseUrl: api, auth: tokens.writer });
    const thread = { owner, repo, issue_number: (await issues.create({ owner, repo, title: "Search" })).data.number };
    await issues.createComment({ ...thread, body: "/help" });
    const reply = async () => (await issues.listComments(thread)).data[1];
    while (!(await reply())) await sleep(50);
    expect(await reply()).toMatchObject({ user: { login: "towpath[bot]" }, body: expect.stringContaining("/approve") });
    expect((await actions.listWorkflowRunsForRepo({ owner, repo })).data.total_count).toBe(0);

    const path = ".github/workflows/towpath.yml";
    const { data } = await repos.getContent({ owner, repo, path, mediaType: { format: "raw" } });
    health = `${/app-url: (\S+)/.exec(String(data))?.[1]}/healthz`;
    expect((await fetch(health)).ok).toBe(true);
  } finally {
    playground.kill();
    await once(playground, "exit");
  }
  await expect(fetch(health)).rejects.toThrow("fetch failed");
}, 120_000);

/**
 * Plays the Dockerfile's lines with a folder for each stage and this machine's Node. `npm ci` becomes the installed
 * packages and the script that it would run. There is no base image, and no change of user.
 */
function playDockerfile(folder: string) {
  const read = (name: string) => readFileSync(join(ROOT, name), "utf8").split("\n");
  const context = read(".dockerignore").flatMap((line) => /^!(.+)/.exec(line)?.[1] ?? []);
  const image = { cwd: "", env: {} as Record<string, string>, command: [] as string[], check: [] as string[] };
  let root = "";
  const instructions: Record<string, (words: string[]) => unknown> = {
    FROM: ([, , name = "image"]) => {
      root = join(folder, name);
    },
    WORKDIR: ([path = ""]) => {
      image.cwd = join(root, path);
      mkdirSync(image.cwd, { recursive: true });
    },
    ENV: (pairs) => Object.assign(image.env, Object.fromEntries(pairs.map((pair) => pair.split("=")))),
    COPY: (words) => {
      const [from = "", to = ""] = words.slice(-2);
      const stage = /^--from=(.+)/.exec(words[0] ?? "")?.[1];
      if (stage) return cpSync(join(folder, stage, from), join(image.cwd, to), { recursive: true });
      expect(from).toBe(".");
      for (const name of context) cpSync(join(ROOT, name), join(image.cwd, to, name), { recursive: true });
    },
    RUN: (words) => {
      expect(words).toEqual(["npm", "ci"]);
      symlinkSync(join(ROOT, "node_modules"), join(image.cwd, "node_modules"));
      const { scripts } = JSON.parse(readFileSync(join(image.cwd, "package.json"), "utf8"));
      execFileSync("sh", ["-c", scripts.prepare], { cwd: image.cwd, env: { PATH } });
    },
    HEALTHCHECK: ([, ...words]) => image.check.push(...JSON.parse(words.join(" "))),
    CMD: (words) => image.command.push(...JSON.parse(words.join(" "))),
    USER: () => {},
    EXPOSE: ([port]) => expect(port).toBe(image.env.PORT),
  };
  for (const line of read("Dockerfile").filter((text) => /^\w/.test(text))) {
    const [name = "", ...words] = line.split(" ");
    instructions[name](words);
  }
  rmSync(join(folder, "build"), { recursive: true });
  return image;
}

test("the Dockerfile's lines make a server that passes its own health check and stops cleanly", async () => {
  const folder = mkdtempSync(join(tmpdir(), "towpath-image-"));
  const github = await startLocalGitHub();
  try {
    const { cwd, env: built, command, check } = playDockerfile(folder);
    const url = await freeAddress();
    const { privateKey: PRIVATE_KEY, webhookSecret: WEBHOOK_SECRET } = register(github, url);
    const { hostname: HOST, port: PORT } = new URL(url);
    const given = { APP_ID: String(APP_ID), PRIVATE_KEY, WEBHOOK_SECRET, GHE_HOST: github.url, HOST, PORT };
    const options = { cwd, env: { PATH, ...built, ...given } };
    const health = () => spawnSync(check[0] as string, check.slice(1), options).status;
    expect(health()).toBe(1);

    const server = spawn(command[0] as string, command.slice(1), { ...options, stdio: ["ignore", "pipe", "inherit"] });
    const exit = once(server, "exit");
    try {
      for await (const line of createInterface(server.stdout)) if (line.includes("Listening")) break;
      expect(health()).toBe(0);
    } finally {
      server.kill();
    }
    expect(await exit).toEqual([0, null]);
  } finally {
    await github.stop();
    rmSync(folder, { recursive: true });
  }
});
