import { spawnSync } from "node:child_process";
import { expect, test } from "@jest/globals";
import { CLI, Project, shell, until, workflow } from "./project.js";

const PROBES = [
  shell("text", "printf 'é\\377'; echo oops > /dev/stderr"),
  shell("exit", "exit 137"),
  shell("killed", "kill -9 $$"),
  shell("interrupted", "kill -INT $$"),
  shell("group", "kill 0"),
  shell("broken-pipe", "yes | head -n 1"),
  shell("missing", "no-such-program"),
  shell("environment", "env | sort; pwd; umask", { env: { EMPTY: "", ODD: "a=b\nc é" } }),
  shell("quoted", `printf %s "'é'\n\\\\" '"$0"' ''; : ${"'x' ".repeat(24_000)}`),
  shell("nul", "touch sur\0vived"),
  shell("plain-environment", 'echo "$0 ${ODD-unset}"; no-such-program'),
  shell("descriptors", "for n in 3 4 5; do (: >&$n) 2>/dev/null && echo $n is open; done; cat"),
  shell("numbered-descriptors", "for n in 3 4 5; do [ -e /proc/self/fd/$n ] && echo $n is open; done; :"),
  shell("late", "(sleep 0.1; echo late) &"),
  shell("large", "printf %0200000d 0 | tee /dev/stderr | wc -c"),
].map((step) => ({ ...step, continue_on_error: true }));

const onLinux = process.platform === "linux" ? test : test.skip;

const hasEnded = (pid) => /^\s*(Z|$)/.test(String(spawnSync("ps", ["-o", "stat=", "-p", pid.trim()]).stdout));

async function outputsOf(project) {
  const { run_id } = await project.json("run", "w.yml");
  const results = JSON.parse(project.runFile(run_id, "state.json")).step_results;
  return (id) => results[id].output ?? JSON.parse(project.runFile(run_id, results[id].output_file));
}

onLinux("a shell step keeps its exit code, its output and its own process group", async () => {
  const project = new Project({ "w.yml": workflow(PROBES) });
  const outputOf = await outputsOf(project);
  expect(outputOf("text")).toMatchObject({ stdout: "é\ufffd", stderr: "oops\n" });
  expect(outputOf("environment").stdout).toMatch(/^EMPTY=$[\s\S]*^ODD=a=b$/m);
  expect(outputOf("quoted").stdout).toBe(`'é'\n\\"$0"`);
  expect(outputOf("plain-environment").stdout).toBe("/bin/sh unset\n");
  expect(outputOf("plain-environment").stderr).toBe(spawnSync("/bin/sh", ["-c", "no-such-program"]).stderr.toString());
  expect(["descriptors", "late", "large"].map((id) => outputOf(id).stdout.trim())).toEqual(["", "late", "200000"]);
  expect(outputOf("numbered-descriptors").stdout).toBe("");
  expect(PROBES.map(({ id }) => outputOf(id).exit_code).slice(0, 7)).toEqual([0, 137, -9, -2, -15, 0, 127]);
  expect(project.has("survived")).toBe(false);
});

onLinux.each(["SIGINT", "SIGKILL"] as const)("%s ends the working step too", async (signal) => {
  const project = new Project({
    "w.yml": workflow([shell("last", "sleep 100 & echo $! > pid.tmp; mv pid.tmp pid; wait")]),
  });
  const { child, done } = project.start("run", "w.yml");
  await until(() => project.has("pid"));
  child.kill(signal);
  await done;
  await until(() => hasEnded(project.read("pid")));
  expect((await project.json("status")).runs).toHaveLength(1);
});

onLinux("a step's timeout spares a process that an earlier step left running", async () => {
  const steps = [
    shell("server", "(until [ -e go ]; do sleep 0.05; done; touch served) >/dev/null 2>&1 &"),
    shell("slow", "sleep 100", { timeout: 0.1, continue_on_error: true }),
    shell("client", "touch go; until [ -e served ]; do sleep 0.05; done", { timeout: 20 }),
  ];
  const outputOf = await outputsOf(new Project({ "w.yml": workflow(steps) }));
  expect(outputOf("client").exit_code).toBe(0);
});

onLinux("one item's timeout ends what it started, and leaves the item beside it alone", async () => {
  const hang = shell("hang", "sleep 100 & echo $! > pid; wait", { timeout: 2, continue_on_error: true });
  const wait = shell("wait", "until [ -e go ]; do sleep 0.05; done; echo spared > trace.txt");
  const step = { id: "which", type: "switch", expression: "{{ item }}", cases: { hang: [hang], wait: [wait] } };
  const each = { id: "each", type: "fan-out", items: ["wait", "hang"], max_concurrency: 2, step };
  const project = new Project({ "w.yml": workflow([each]) });
  const { done } = project.start("run", "w.yml");
  await until(() => project.has("pid") && project.read("pid") !== "" && hasEnded(project.read("pid")));
  project.write({ go: "" });
  await done;
  expect(project.trace()).toEqual(["spared"]);
});

onLinux("a step reads Towpath's input from where the last one stopped", async () => {
  const reads = ["one", "two"].map((id) => shell(id, 'read -r line; echo "$line" >> trace.txt'));
  const project = new Project({ "w.yml": workflow(reads) });
  spawnSync(process.execPath, [CLI, "run", "w.yml"], { cwd: project.root, env: project.env, input: "a\nb\n" });
  expect(project.trace()).toEqual(["a", "b"]);
});

onLinux("a step's input blocks, however the last one left it", async () => {
  const flags = shell("flags", "grep flags /proc/self/fdinfo/0 >> trace.txt");
  const project = new Project({
    "crash.js": "process.stdin; process.kill(process.pid, 9);",
    "w.yml": workflow([flags, shell("crash", "node crash.js; :"), { ...flags, id: "again" }]),
  });
  spawnSync(process.execPath, [CLI, "run", "w.yml"], { cwd: project.root, env: project.env, input: "a\n" });
  const [before, after] = project.trace();
  expect(before).toMatch(/^flags/);
  expect(after).toBe(before);
});

test("a step works in the folder that replaced the project's", async () => {
  const replace = shell("replace", 'mv "$PWD" "$PWD.old"; mkdir "$PWD"; mv .specify "$PWD"');
  const project = new Project({ "w.yml": workflow([replace, shell("after", "touch here")]) });
  await project.json("run", "w.yml");
  expect(project.has("here")).toBe(true);
});

test("a long run needs nothing on the PATH, nor a TMPDIR that exists", async () => {
  const each = {
    id: "each",
    type: "fan-out",
    items: [...Array(50).keys()],
    step: shell("say", "echo {{ item }} >> trace.txt"),
  };
  const project = new Project({ "w.yml": workflow([each, shell("long", `#${"x".repeat(200_000)}`)]) });
  project.env.PATH = project.env.TMPDIR = project.path("missing");
  expect((await project.json("run", "w.yml")).status).toBe("completed");
  expect(project.trace()).toHaveLength(50);
});
