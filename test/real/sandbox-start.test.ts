import { readdirSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test } from "@jest/globals";
import { writeFiles } from "../../src/runtime/agents/call-folder.js";
import { startJob } from "../runtime/sandbox/job.js";
import { serve } from "./serve.js";
import { jobPath } from "./tools.js";

const running = [];
afterEach(() => Promise.all(running.splice(0).map((one) => one.stop())));

function start() {
  const job = startJob({ env: () => ({ PATH: jobPath() }) });
  running.push(job);
  return job;
}

test("refuses to mount through a link that an earlier step left", async () => {
  const job = start();
  await job.shell(`ln -s ${job.env.HOME} run`);

  const mounts = [{ path: join(job.folder, "run"), writable: true }];
  await expect(job.shell("touch run/new", { mounts })).rejects.toMatchObject({ problem: { code: "sandbox.link" } });
  expect(readdirSync(job.env.HOME)).toEqual([]);
});

test("makes no tool's folder through a link that an earlier step left in HOME", async () => {
  const job = start();
  writeFiles(job.env.HOME, { ".cache/puppeteer/chrome/name": "chrome" });

  const first = await job.shell(`cat ~/.cache/puppeteer/*/name && rm -r ~/.cache && ln -s ${job.folder} ~/.cache`);
  const second = await job.shell("ls ~/.cache/");

  expect([first.stdout, second.stdout]).toEqual(["chrome", "README.md\n"]);
});

test("hides files and folders without git seeing a change", async () => {
  const job = start();
  const folder = job.workTree({ "a [1].json": "Hidden.", "plugins/a.js": "Hidden." });
  const hidden = [join(folder, "a [1].json"), join(folder, "plugins")];

  const looked = await job.shell("git status --porcelain; git diff; cat a*.json plugins/a.js", {
    folder,
    hidden,
    readOnly: true,
  });
  const staged = await job.shell("touch new; git add -A && git diff --cached --name-only", { folder, hidden });

  expect(looked.stdout.trim()).toBe("");
  expect(staged.stdout).toBe("new\n");
});

test("gives each of several programs its own ports, and leaves nothing behind", async () => {
  const server = await serve();
  const job = start();
  const results = await Promise.all(
    [[server.port], [], [server.port]].map((ports) =>
      job.shell(`curl -s ${server.url}; mkdir -p ~/a/b; chmod 0 ~/a`, { ports }),
    ),
  );

  expect(results.map(({ stdout }) => stdout)).toEqual(["served", "", "served"]);
  await job.box.close();
  expect(readdirSync(job.scratch)).toEqual([]);
});
