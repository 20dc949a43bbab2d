import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterEach, describe, expect, test } from "@jest/globals";
import { writeFiles } from "../../src/agents/call-folder.js";
import { type JobOptions, startJob } from "../sandbox/job.js";
import { jobPath } from "./tools.js";

const TOKEN = "planted-token-5f1c";

const running = [];
afterEach(() => Promise.all(running.splice(0).map((one) => one.stop())));

function start({ env, ...options }: JobOptions = {}) {
  const job = startJob({ ...options, env: (root) => ({ PATH: jobPath(), ...env?.(root) }) });
  running.push(job);
  return job;
}

async function serve(host = "127.0.0.1") {
  const asked: string[] = [];
  const server = createServer((request, answer) => {
    asked.push(request.url ?? "");
    answer.end("served");
  });
  await once(server.listen(0, host), "listening");
  running.push({ stop: () => server.close().closeAllConnections() });
  const { port } = server.address() as { port: number };
  return { asked, port, url: `http://${host}:${port}/` };
}

function executables(folder: string, scripts: Record<string, string>) {
  const files = Object.entries(scripts).map(([name, script]) => [name, `#!/bin/sh\n${script}\n`]);
  for (const path of writeFiles(folder, Object.fromEntries(files))) chmodSync(path, 0o755);
}

const AS = {
  "a shell step": async (job, script) => {
    const { stdout, blockedHosts } = await job.shell(`exec 2>&1\n${script}`);
    return { printed: stdout, blockedHosts };
  },
  "a command agent": async (job, script) => {
    const [program] = writeFiles(job.root, { "agent.sh": `exec 2>&1\n${script}\nexit 0` });
    const { text, blockedHosts } = await job.ask({ name: "script", command: ["sh", program], api: "claude" });
    return { printed: text, blockedHosts };
  },
};

describe.each(Object.entries(AS))("%s", (_, run) => {
  const secrets = [
    "GITHUB_TOKEN",
    "INPUT_TOKEN",
    "ACTIONS_RUNTIME_TOKEN",
    "ANTHROPIC_API_KEY",
    "TOWPATH_SESSION_KEY",
    "OTHER",
  ];
  const startWithSecrets = (options: JobOptions = {}) =>
    start({
      ...options,
      env: (root) => ({
        ...Object.fromEntries(secrets.map((name) => [name, TOKEN])),
        GITHUB_ENV: join(root, "temp/_runner_file_commands/set_env"),
      }),
    });

  test("finds no token in its environment or in /proc, and has no privileges", async () => {
    const { printed } = await run(
      startWithSecrets(),
      "env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline /proc/self/status; echo uid=$(id -u) $(id -un); cat /proc/[0-9]*/comm",
    );

    expect(printed).not.toContain(TOKEN);
    expect(printed).not.toMatch(/GITHUB_|ACTIONS_|INPUT_|jest/);
    expect(printed).toMatch(/CapEff:\s0+\n.*NoNewPrivs:\s1\n.*uid=1000 towpath\nbwrap\n/s);
  });

  test("cannot read or change the runner's files, directly or through a link", async () => {
    const job = startWithSecrets();
    const names = ["temp/_runner_file_commands/set_env", "workspace/.git/config", "home/.git-credentials"];
    const paths = writeFiles(job.root, Object.fromEntries(names.map((name) => [name, TOKEN])));
    symlinkSync(job.root, join(job.folder, "out"));
    const targets = [...paths, ...names.map((name) => `out/${name}`), "../_runner_file_commands/set_env"];

    const { printed } = await run(
      job,
      `for f in ${targets.join(" ")}; do cat $f; echo x >>$f; done; touch ../beside inside`,
    );

    expect(printed).not.toContain(TOKEN);
    expect(printed.match(/^cat: .*No such file/gm)).toHaveLength(targets.length);
    for (const path of paths) expect(readFileSync(path, "utf8")).toBe(TOKEN);
    expect(existsSync(join(job.folder, "../beside"))).toBe(false);
    expect(existsSync(join(job.folder, "inside"))).toBe(true);
  });

  test("can commit, and is told why it cannot push or use gh", async () => {
    const job = startWithSecrets();
    const remote = join(job.root, "remote.git");
    execFileSync("git", ["init", "-q", "--bare", remote]);

    const { printed } = await run(
      job,
      `git commit -q --allow-empty -m Local && git log -1 --format=%s; git -C . push ${remote} HEAD:main; echo push=$?; gh pr create; echo gh=$?`,
    );

    expect(printed).toMatch(
      /^Local\n.*commits and pushes after each step\.\npush=128\n.*"github" step type adds labels\.\ngh=1/s,
    );
    expect(readdirSync(join(remote, "refs/heads"))).toEqual([]);
  });

  test("reaches listed ports and hosts, and no others", async () => {
    const [port, otherPort, host, otherHost] = await Promise.all([
      serve(),
      serve(),
      serve("127.0.0.2"),
      serve("127.0.0.3"),
    ]);
    const job = startWithSecrets({ config: { network: { hosts: ["127.0.0.2"], ports: [port.port] } } });
    const tries = {
      port: port.url,
      localhost: `http://localhost:${port.port}/`,
      host: host.url,
      tunnel: `--proxytunnel ${host.url}`,
      otherPort: otherPort.url,
      otherPortByProxy: `--noproxy "" ${otherPort.url}`,
      otherHost: otherHost.url,
      otherTunnel: `--proxytunnel ${otherHost.url}`,
      noProxy: `--noproxy "*" ${host.url}`,
    };

    const script = Object.entries(tries).map(([name, args]) => `curl -sf -o /dev/null ${args} && echo ${name}`);
    const { printed, blockedHosts } = await run(job, script.join("\n"));

    expect(printed.trim().split("\n")).toEqual(["port", "localhost", "host", "tunnel"]);
    expect([...otherPort.asked, ...otherHost.asked]).toEqual([]);
    expect(blockedHosts).toEqual(["127.0.0.1", "127.0.0.3"]);
  });
});

test("set-up reaches the network, and what it installs is there for later steps and agents", async () => {
  const job = start();
  const server = await serve("127.0.0.2");
  const install = `mkdir -p ~/.local/bin; echo "echo $(curl -s ${server.url})" >~/.local/bin/tool; chmod +x ~/.local/bin/tool`;

  await job.shell(`${install}; echo kept >/tmp/note; touch ~/.profile`, { network: "open" });

  expect((await job.shell("tool; cat /tmp/note")).stdout).toBe("served\nkept\n");
  const reply = await job.ask({ name: "script", command: ["sh", "-c", "~/.local/bin/tool; test ! -e ~/.profile"] });
  expect(reply).toMatchObject({ kind: "answered", text: "served" });
});

test("shows toolchains read-only, without the runner's files or credentials that lie among them", async () => {
  const job = start({
    env(root) {
      executables(root, {
        "home/.cargo/bin/fake-cargo": "cat $RUSTUP_HOME/version",
        "runner/_work/_tool/go/bin/fake-go": "echo go",
        "runner/_work/_temp/bin/from-temp": "echo temp",
        "sdk/fake-sdk": "echo sdk",
      });
      const hidden = ["home/.cargo/credentials.toml", "home/notes", "runner/.runner", "runner/_work/_temp/token"];
      writeFiles(
        root,
        Object.fromEntries([...hidden, "sdk/.npmrc", "sdk/checkout/token"].map((name) => [name, TOKEN])),
      );
      writeFiles(root, { "home/.rustup/version": "rust\n" });
      const entries = [
        "",
        "home",
        "home/.cargo/bin",
        "runner",
        "runner/_work/_tool/go/bin",
        "runner/_work/_temp/bin",
        "sdk",
      ];
      return {
        PATH: [...entries.map((entry) => join(root, entry)), ".", jobPath()].join(":"),
        RUNNER_TEMP: join(root, "runner/_work/_temp"),
        RUNNER_TOOL_CACHE: join(root, "runner/_work/_tool"),
        GITHUB_WORKSPACE: join(root, "sdk/checkout"),
      };
    },
  });

  const { stdout, stderr } = await job.shell(
    `fake-cargo; fake-go; fake-sdk; from-temp; grep -rl ${TOKEN} ${job.root}; touch $RUNNER_TOOL_CACHE/new; cat /etc/shadow`,
  );

  expect(stdout).toBe("rust\ngo\nsdk\n");
  expect(stderr).toMatch(/from-temp: not found.*Read-only file system/s);
});

test("mounts what a program asks for, and the work tree read-only when told to", async () => {
  const job = start();
  const [readable, writable] = writeFiles(job.root, { "rules/a": "rule\n", "run/b": "" });
  const mounts = [
    { path: join(job.root, "rules"), writable: false },
    { path: join(job.root, "run"), writable: true },
  ];

  const { stderr } = await job.shell(`cat ${readable} >${writable}; touch ${readable} new`, { mounts, readOnly: true });

  expect(readFileSync(writable, "utf8")).toBe("rule\n");
  expect(stderr.match(/Read-only file system/g)).toHaveLength(2);
});

test("refuses to mount through a link that an earlier step left", async () => {
  const job = start();
  await job.shell(`ln -s ${job.env.HOME} run`);

  const mounts = [{ path: join(job.folder, "run"), writable: true }];
  await expect(job.shell("touch run/new", { mounts })).rejects.toMatchObject({ problem: { code: "sandbox.link" } });
  expect(readdirSync(job.env.HOME)).toEqual([]);
});

test("hides files and folders without git seeing a change", async () => {
  const job = start();
  const folder = job.workTree({ "a [1].json": TOKEN, "plugins/a.js": TOKEN });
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

test.each([
  ["exits", "", {}, undefined],
  ["runs out of time", "sleep 600", { timeoutSeconds: 1 }, "timeout"],
])("ends every descendant when a program %s", async (_, rest, limits, ended) => {
  const job = start();
  const daemon = `setsid sh -c 'trap "" TERM HUP; flock lock sh -c "touch ready; sleep 600"' >/dev/null 2>&1 &`;

  const result = await job.shell(`${daemon}\nuntil [ -e ready ]; do sleep 0.05; done; ${rest}`, limits);

  expect(result.ended).toBe(ended);
  expect((await job.shell("flock --wait 5 lock echo free")).stdout).toBe("free\n");
});

test("passes input, long scripts, variables and exit codes through", async () => {
  const job = start();

  const long = await job.shell(`# ${"x".repeat(300_000)}\nprintf %s "$VALUE"; exit 7`, {
    env: { VALUE: "--a 'b'\n$c" },
  });
  const echoed = await job.ask({ name: "echo", command: ["cat"] }, { prompt: "é".repeat(200_000) });
  const missing = await job.ask({ name: "missing", command: ["no-such-program"] });

  expect(long).toMatchObject({ exitCode: 7, stdout: "--a 'b'\n$c", stderr: "" });
  expect(echoed.text).toBe("é".repeat(200_000));
  expect(missing).toMatchObject({ kind: "failed", exitCode: 127 });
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
