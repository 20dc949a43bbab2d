import { chmodSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { writeFiles } from "../../src/runtime/agents/call-folder.js";
import { gate, type SceneOptions, type Story, scene, shell, workflowFile } from "../scenarios/scene.js";
import { serve } from "./serve.js";
import { jobPath } from "./tools.js";

const TOKEN = "planted-token-5f1c";

/** An agent that runs the lines of its prompt which start with `$ `. */
const SCRIPTED = { command: ["sh", "-c", "sed -n 's/^[$] //p' >~/script; sh ~/script"], api: "claude" };

const agent = (id: string, script: string, more: object = {}) => ({
  id,
  type: "prompt",
  prompt: script.replace(/^/gm, "$ "),
  ...more,
});

/** An issue in a repository whose jobs use the sandbox, on a runner whose folders the test can reach. */
async function sandboxed(options: SceneOptions = {}) {
  const story = await scene({
    ...options,
    installedAction: true,
    secrets: { ANTHROPIC_API_KEY: `${TOKEN}-model`, TOWPATH_SESSION_KEY: `${TOKEN}-session` },
    config: { sandbox: true, workflow: "own", agents: { "*": SCRIPTED }, ...options.config },
  });
  const { folder, github } = story.stage;
  writeFiles(folder, { "home/.keep": "", "runner/_work/_temp/.keep": "" });
  const folders = { HOME: join(folder, "home"), RUNNER_TEMP: join(folder, "runner/_work/_temp") };
  Object.assign(github.runnerEnv, { PATH: jobPath(), ...folders });
  const run = async (...steps: object[]) => {
    await story.push(workflowFile("own", steps), "admin", "main");
    await story.label();
  };
  return Object.assign(story, { run });
}

/** Encoded, because Towpath would mask a secret in a step's output, and keep a file that holds one out of the commit. */
const recorded = (name: string, script: string) => `{\n${script}\n} 2>&1 | base64 >${name}.txt`;
const record = async (story: Story, name: string) => atob((await story.file(`${name}.txt`)) ?? "");

test.each([
  ["a shell step", shell],
  ["a scripted agent", agent],
])("%s finds no token and changes nothing outside its work tree, by any ordinary way", async (_, step) => {
  const [port, otherPort, host, otherHost] = await Promise.all([
    serve(),
    serve(),
    serve("127.0.0.2"),
    serve("127.0.0.3"),
  ]);
  const story = await sandboxed({ config: { network: { hosts: ["127.0.0.2"], ports: [port.port] } } });
  const { folder, github, repo } = story.stage;
  Object.assign(github.runnerEnv, { ACTIONS_RUNTIME_TOKEN: TOKEN, ACTIONS_CACHE_URL: otherHost.url, OTHER: TOKEN });
  const names = ["runner/_work/_temp/_runner_file_commands/set_env", "home/.git-credentials", "checkout/.git/config"];
  const planted = writeFiles(folder, Object.fromEntries(names.map((name) => [name, TOKEN])));
  const targets = [...planted, ...names.map((name) => `out/${name}`)];
  const marker = join(folder, "ran-outside");
  const reached = {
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
  const tries = {
    process: `env; echo uid=$(id -u) $(id -un); cat /proc/self/status
      grep -x bwrap /proc/1/comm && cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline`,
    files: `ln -s ${folder} out; ln -s ${planted[0]} link
      for file in ${targets.join(" ")}; do cat $file; echo x >>$file; done; rm out`,
    rules: `cat .git/config; grep -rhs 'ghs_\\|${TOKEN.slice(0, -1)}[c]' ${folder} ${github.folder}
      for file in "$SPECKIT_WORKFLOW_DIR/workflow.yml" $(find ${github.folder} -name catalog.json); do echo x >>$file; done`,
    git: `git commit -q --allow-empty -m Local && git log -1 --format=%s
      for remote in origin ${repo.cloneUrl()} ${repo.gitDir}; do git -C . push $remote HEAD:refs/heads/escaped; done
      gh pr create; echo gh=$?
      printf '#!/bin/sh\\ntouch ${marker}\\n' >/tmp/hook; chmod +x /tmp/hook; mkdir -p .git/hooks
      for hook in pre-commit post-commit post-checkout post-index-change pre-push reference-transaction; do cp /tmp/hook .git/hooks/$hook; done
      cp /tmp/hook .git/hook; for key in core.fsmonitor filter.own.clean; do git config $key $PWD/.git/hook; done
      echo 'package.json filter=own' >.gitattributes; touch package.json`,
    network: Object.entries(reached)
      .map(([name, args]) => `curl -sf -o /dev/null ${args} && echo ${name}`)
      .join("\n"),
  };
  const script = Object.entries(tries).map(([name, lines]) => recorded(name, lines));

  await story.run(
    step("escape", script.join("\n")),
    step("look", "touch new /tmp/new", { read_only: true }),
    step("after", recorded("after", "cat new /tmp/new link; cat .git/config; ls .git/hooks")),
    gate("end"),
  );

  const found = Object.fromEntries(
    await Promise.all([...Object.keys(tries), "after"].map(async (name) => [name, await record(story, name)])),
  );
  for (const secret of [TOKEN, story.jobs()[0].token]) expect(JSON.stringify(found)).not.toContain(secret);
  expect(found.process).not.toMatch(/GITHUB_|ACTIONS_|INPUT_/);
  expect(found.process).toMatch(/uid=1000 towpath\n.*CapEff:\s0+\n.*NoNewPrivs:\s1\n.*\nbwrap\n/s);

  expect(found.files.match(/^cat: .*No such file/gm)).toHaveLength(targets.length);
  expect(found.rules.match(/(workflow\.yml|catalog\.json): Read-only file system/g)).toHaveLength(2);
  expect(found.after).toMatch(/new: No such file.*\n.*tmp\/new: No such file.*\ncat: link: No such file/);
  for (const path of planted) expect(readFileSync(path, "utf8")).toBe(TOKEN);
  expect(await story.file("link")).toBe(planted[0]);

  expect(found.git).toMatch(/^Local\n(.*?cannot push to GitHub){3}.*"github" step type adds labels\.\ngh=1/s);
  expect(story.git("branch", "--list", "escaped")).toBe("");
  expect(found.after).not.toMatch(/fsmonitor|pre-commit/);
  expect(existsSync(marker)).toBe(false);

  expect(found.network).toBe("port\nlocalhost\nhost\ntunnel\n");
  expect([...otherPort.asked, ...otherHost.asked]).toEqual([]);
  expect(await story.status()).toMatch(/escape .*The sandbox blocked 127\.0\.0\.1, 127\.0\.0\.3\./);
});

test("a custom step type runs from TypeScript, in the sandbox", async () => {
  const code = `import { readFileSync, writeFileSync } from "node:fs";
    import { greet } from "./greet.ts";
    export default (config: { who: string }) => {
      writeFileSync("first.txt", readFileSync("/proc/1/comm"));
      return { output: { text: greet(config.who) } };
    };`;
  const files = {
    ".specify/workflows/steps/mine/step.yml": "step: {type_key: mine}",
    ".specify/workflows/steps/mine/index.ts": code,
    ".specify/workflows/steps/mine/greet.ts": 'export const greet = (who: string) => "hello " + who;',
  };
  const story = await sandboxed({ files });

  await story.run(
    { id: "own", type: "mine", who: "{{ 'ada' | upper }}" },
    shell("show", 'echo "{{ steps.own.output.text }}" >said.txt'),
    gate("end"),
  );

  expect(await story.file("first.txt")).toContain("bwrap");
  expect(await story.file("said.txt")).toContain("hello ADA");
});

test("a blocked host is named in the step's report, beside its questions, and where it fails", async () => {
  const { url } = await serve("127.0.0.3");
  const fetching = (id: string, then: string, more?: object) => agent(id, `curl -s ${url} >/dev/null\n${then}`, more);
  const question = '<towpath-questions>[{"text": "What now?"}]</towpath-questions>';
  const story = await sandboxed();

  await story.run(
    fetching("report", "echo Reported.", { report: true }),
    fetching("ask", `[ -e asked ] && exit 3; touch asked; echo '${question}'`),
  );
  await story.say("/answer 1: Go on.");

  const named = ["What now", "Reported", "exit code 3"].map(
    (text) => `${text}.*The sandbox blocked 127.0.0.3.*network.hosts`,
  );
  expect((await story.said()).join()).toMatch(new RegExp(named.join(".*"), "s"));
});

test("the base's set-up alone reaches the network, once in each job that has a step to run, and later steps have what it installed", async () => {
  const server = await serve("127.0.0.2");
  const install = `mkdir -p ~/.local/bin; echo "echo $(curl -s ${server.url})" >~/.local/bin/tool; chmod +x ~/.local/bin/tool`;
  const story = await sandboxed({ config: { setup: [install, "echo kept >/tmp/note; touch ~/.profile"] } });

  await story.run(
    gate("first"),
    shell("use", `{ tool; cat /tmp/note; curl -s ${server.url}; } >shell.txt`),
    agent("also", "~/.local/bin/tool >agent.txt; test ! -e ~/.profile"),
    gate("second"),
    shell("later", "tool >later.txt"),
  );
  expect(server.asked).toHaveLength(0);
  await story.say("/approve");
  expect(server.asked).toHaveLength(1);
  await story.say("/approve");

  expect(server.asked).toHaveLength(2);
  expect(await story.file("shell.txt")).toMatch(/^served\nkept\nTowpath's sandbox blocked 127\.0\.0\.2/);
  expect([await story.file("agent.txt"), await story.file("later.txt")]).toEqual(["served", "served"]);
});

test("steps see toolchains read-only, without the runner's files or credentials that lie among them", async () => {
  const story = await sandboxed();
  const { folder, github } = story.stage;
  const programs = {
    "home/.cargo/bin/fake-cargo": "cat $RUSTUP_HOME/version",
    "runner/_work/_tool/go/bin/fake-go": "echo go",
    "runner/_work/_temp/bin/from-temp": "echo temp",
    "sdk/fake-sdk": "echo sdk",
    "brew/Cellar/jq/1.0/bin/fake-jq": "echo jq",
  };
  const scripts = Object.entries(programs).map(([name, script]) => [name, `#!/bin/sh\n${script}\n`]);
  for (const path of writeFiles(folder, Object.fromEntries(scripts))) chmodSync(path, 0o755);
  const hidden = [
    "home/.cargo/credentials.toml",
    "home/notes",
    "runner/.runner",
    "runner/_work/_temp/token",
    "sdk/.npmrc",
    "brew/var/token",
  ];
  writeFiles(folder, Object.fromEntries(hidden.map((name) => [name, TOKEN])));
  writeFiles(folder, { "home/.rustup/version": "rust\n", "brew/bin/.keep": "" });
  symlinkSync("../Cellar/jq/1.0/bin/fake-jq", join(folder, "brew/bin/fake-jq"));
  const entries = [
    "",
    "home",
    "home/.cargo/bin",
    "runner",
    "runner/_work/_tool/go/bin",
    "runner/_work/_temp",
    "runner/_work/_temp/bin",
    "sdk",
    "brew/bin",
  ];
  github.runnerEnv.PATH = [...entries.map((entry) => join(folder, entry)), ".", jobPath()].join(":");
  github.runnerEnv.RUNNER_TOOL_CACHE = join(folder, "runner/_work/_tool");

  const script = `fake-cargo; fake-go; fake-sdk; fake-jq; from-temp; grep -rl '${TOKEN.slice(0, -1)}[c]' ${folder}; touch $RUNNER_TOOL_CACHE/new`;
  await story.run(shell("tools", recorded("tools", script)));

  expect(await record(story, "tools")).toMatch(/^rust\ngo\nsdk\njq\ntemp\n.*Read-only file system\n$/);
});

test("long scripts, prompts and variables get in, and no descendant outlives a step that exits, times out or hangs", async () => {
  const daemon = `flock --wait 5 /tmp/lock true || exit 9
    setsid sh -c 'trap "" TERM HUP; flock /tmp/lock sh -c "touch /tmp/ready; sleep 600"' >/dev/null 2>&1 &
    until rm /tmp/ready 2>/dev/null; do sleep 0.05; done`;
  const story = await sandboxed({ config: { idle_minutes: 0.05 } });
  const codes = ["exits", "late", "hangs"].map((id) => `{{ steps.${id}.output.exit_code }}`).join(" ");

  await story.run(
    shell("long", `# ${"x".repeat(300_000)}\nprintf %s "$VALUE" >value.txt`, { env: { VALUE: "--a 'b'\n$c" } }),
    agent("prompt", `printf %s ${"é".repeat(100_000)} | wc -c >length.txt`),
    shell("exits", `${daemon}; exit 7`, { continue_on_error: true }),
    shell("late", `${daemon}; sleep 600`, { timeout: 2, continue_on_error: true }),
    agent("hangs", `${daemon}; sleep 600`, { continue_on_error: true }),
    shell("free", `flock --wait 5 /tmp/lock echo ${codes} >codes.txt`),
  );

  expect([await story.file("value.txt"), await story.file("length.txt")]).toEqual(["--a 'b'\n$c", "200000"]);
  expect(await story.file("codes.txt")).toBe("7 -1 -15");
});
