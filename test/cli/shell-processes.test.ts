import { spawnSync } from "node:child_process";
import { expect, test } from "@jest/globals";
import { Project, shell, until, workflow } from "./project.js";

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
  shell("plain-environment", 'echo "$0 ${ODD-unset} ${EVERY-unset}"; no-such-program'),
  shell("descriptors", "for n in 3 4 5; do (: >&$n) 2>/dev/null && echo $n is open; done; cat"),
  shell("late", "(sleep 0.1; echo late) &"),
  shell("large", "printf %0200000d 0 | tee /dev/stderr | wc -c"),
  shell("slow", "(sleep 1; touch survived) & wait", { timeout: 0.2 }),
  shell("after", "sleep 1.1; ls survived"),
].map((step) => ({ ...step, continue_on_error: true }));

/** Goes on until the launcher has started a step, which then has another parent than the first step had. */
const LONG_RUN = [
  shell("first", "printf $PPID"),
  {
    id: "long",
    type: "do-while",
    condition: "{{ steps.parent.output.stdout == steps.first.output.stdout }}",
    max_iterations: 100_000,
    steps: [shell("parent", "printf $PPID"), shell("other", ":", { env: { EVERY: "round" } })],
  },
];

/** Other systems have no launcher. */
const onLinux = process.platform === "linux" ? test : test.skip;

onLinux.each([
  ["at the start of a run", []],
  ["deep into a run", LONG_RUN],
])("%s, a shell step keeps its exit code, its output and its own process group", async (_, before) => {
  const project = new Project({ "w.yml": workflow([...before, ...PROBES]) });
  const { run_id } = await project.json("run", "w.yml");
  const results = JSON.parse(project.runFile(run_id, "state.json")).step_results;
  const outputOf = (id) => results[id].output ?? JSON.parse(project.runFile(run_id, results[id].output_file));
  expect(outputOf("text")).toMatchObject({ stdout: "é\ufffd", stderr: "oops\n" });
  expect(outputOf("environment").stdout).toMatch(/^EMPTY=$[\s\S]*^ODD=a=b$/m);
  expect(outputOf("quoted").stdout).toBe(`'é'\n\\"$0"`);
  expect(outputOf("plain-environment").stdout).toBe("/bin/sh unset unset\n");
  expect(outputOf("plain-environment").stderr).toBe(spawnSync("/bin/sh", ["-c", "no-such-program"]).stderr.toString());
  expect(["descriptors", "late", "large"].map((id) => outputOf(id).stdout.trim())).toEqual(["", "late", "200000"]);
  expect(PROBES.map(({ id }) => outputOf(id).exit_code).slice(0, 7)).toEqual([0, 137, -9, -2, -15, 0, 127]);
  expect(project.has("survived")).toBe(false);
});

onLinux.each(["SIGINT", "SIGKILL"] as const)("deep into a run, %s ends the working step too", async (signal) => {
  const project = new Project({
    "w.yml": workflow([...LONG_RUN, shell("last", "echo $$ > pid.tmp; mv pid.tmp pid; sleep 100")]),
  });
  const { child, done } = project.start("run", "w.yml");
  await until(() => project.has("pid"));
  child.kill(signal);
  await done;
  const state = () => spawnSync("ps", ["-o", "stat=", "-p", project.read("pid").trim()], { encoding: "utf8" }).stdout;
  await until(() => /^\s*(Z|$)/.test(state()));
  expect((await project.json("status")).runs).toHaveLength(1);
});

onLinux("a run goes on when somebody kills the launcher's waiting shells, and then the launcher", async () => {
  const others = "for pid in $(pgrep -P $PPID); do [ $pid = $$ ] || kill -9 $pid 2>/dev/null; done; sleep 0.3";
  const steps = [
    ...LONG_RUN,
    shell("shells", `[ $PPID = {{ steps.first.output.stdout }} ] || { ${others}; }`),
    shell("between", "echo between >> trace.txt"),
    shell("launcher", "kill -9 {{ steps.parent.output.stdout }}; sleep 0.3", { continue_on_error: true }),
    shell("last", "echo last >> trace.txt"),
  ];
  const project = new Project({ "w.yml": workflow(steps) });
  expect((await project.json("run", "w.yml")).status).toBe("completed");
  expect(project.trace()).toEqual(["between", "last"]);
});

onLinux("one step's variables never reach the start of another", async () => {
  const early = Array.from({ length: 15 }, (_, n) => shell(`early-${n}`, ":", { env: { LD_PRELOAD: "none.so" } }));
  const project = new Project({ "w.yml": workflow([LONG_RUN[0], ...early, LONG_RUN[1]]) });
  const { run_id } = await project.json("run", "w.yml");
  expect(JSON.parse(project.runFile(run_id, "state.json")).step_results.parent.output.stderr).toBe("");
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
