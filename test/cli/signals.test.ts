import { execFileSync } from "node:child_process";
import { expect, test } from "@jest/globals";
import { Project, shell, trace, until, workflow } from "./project.js";

/**
 * Hangs, with a grandchild, at the second item of the second round inside a called workflow, until `go` exists. It first
 * prints more than a pipe holds, and so waits until Towpath has finished starting it.
 */
const HANG = `if [ "$(wc -l < trace.txt)" -eq 7 ] && [ ! -e go ]; then seq 60000; sleep 600 & echo $! > pid.tmp; mv pid.tmp child.pid; wait; fi
echo "work {{ item }}" >> trace.txt`;
const item = {
  id: "item",
  type: "switch",
  expression: "x",
  cases: { x: [trace("begin", "begin {{ item }}"), shell("work", HANG)] },
};
const each = { id: "each", type: "fan-out", items: ["a", "b"], step: item };
const FILES = {
  "w.yml": workflow([{ id: "call", type: "workflow", workflow: "inner" }, trace("end")]),
  ".specify/workflows/inner/workflow.yml": workflow(
    [{ id: "loop", type: "do-while", condition: true, max_iterations: 2, steps: [each] }],
    {},
    "inner",
  ),
};
const ROUND = ["begin a", "work a", "begin b", "work b"];

async function hanging() {
  const project = new Project(FILES);
  project.env.SPECKIT_WORKFLOW_RUN_ID = "r";
  const running = project.start("run", "w.yml", "--json");
  await until(() => project.has("child.pid"));
  return { project, ...running, pid: Number(project.read("child.pid")) };
}

function isGone(pid) {
  try {
    process.kill(pid, 0);
    // In a container, nothing may be there to reap an orphan.
    return execFileSync("sh", ["-c", `cat /proc/${pid}/stat 2>&1`], { encoding: "utf8" }).includes(") Z");
  } catch (error) {
    return error.code === "ESRCH";
  }
}

test.each(["SIGINT", "SIGTERM", "SIGKILL"] as const)(
  "after %s the step's children end, and the run resumes at that step",
  async (signal) => {
    const { project, child, done, pid } = await hanging();
    child.kill(signal);
    const { code, stdout } = await done;
    if (signal !== "SIGKILL")
      expect([code, JSON.parse(stdout)]).toMatchObject([0, { status: "paused", current_step_id: "work" }]);
    await until(() => isGone(pid));
    expect((await project.json("status", "r")).status).toBe("paused");
    project.write({ go: "" });
    expect((await project.json("resume", "r")).status).toBe("completed");
    expect(project.trace()).toEqual([...ROUND, ...ROUND, "end"]);
  },
);

test("a live run can be looked at, but refuses a second process", async () => {
  const { project, child, done } = await hanging();
  try {
    expect(await project.json("status", "r")).toMatchObject({ status: "running", current_step_id: "work" });
    expect((await project.towpath("resume", "r")).stderr).toContain(`Process ${child.pid} is working on run r`);
  } finally {
    child.kill();
    await done;
  }
});

test("a step that answers the signal by exiting 0 has not completed", async () => {
  const project = new Project({
    "w.yml": workflow([shell("work", "trap 'exit 0' TERM; touch began; sleep 600 & wait")]),
  });
  const { child, done } = project.start("run", "w.yml", "--json");
  await until(() => project.has("began"));
  child.kill("SIGINT");
  expect(JSON.parse((await done).stdout).status).toBe("paused");
});

test("a signal reaches a loop that starts no program", async () => {
  const loop = {
    id: "loop",
    type: "while",
    condition: true,
    max_iterations: 1e9,
    steps: [{ id: "idle", type: "slot", name: "Idle" }],
  };
  const project = new Project({ "w.yml": workflow([shell("first", "touch began"), loop]) });
  project.env.SPECKIT_WORKFLOW_RUN_ID = "r";
  const { child, done } = project.start("run", "w.yml", "--json");
  await until(() => project.has("began") && project.runFile("r", "log.jsonl").includes("idle"));
  child.kill("SIGINT");
  expect(JSON.parse((await done).stdout).status).toBe("paused");
});

test("a background child neither holds up its step nor dies with it", async () => {
  const project = new Project({ "w.yml": workflow([shell("serve", "sleep 600 & echo $! > child.pid")]) });
  expect((await project.json("run", "w.yml")).status).toBe("completed");
  const pid = Number(project.read("child.pid"));
  expect(isGone(pid)).toBe(false);
  process.kill(pid);
});
