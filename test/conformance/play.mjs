// Each case runs in a fresh temporary folder as
//   <command> run workflow.yml --json -i k=v
//   <command> resume <run_id> --json -i k=v
import { spawn } from "node:child_process";
import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

const CALL_TIMEOUT_MS = 30_000;

function exec(words, cwd) {
  return new Promise((done) => {
    const child = spawn(words[0], words.slice(1), {
      cwd,
      env: { PATH: process.env.PATH, HOME: cwd },
      stdio: ["ignore", "pipe", "pipe"],
    });
    let stdout = "";
    let stderr = "";
    const finish = (exit, problem) => {
      clearTimeout(timer);
      done({ exit, problem, stdout, stderr });
    };
    const timer = setTimeout(() => {
      child.kill("SIGKILL");
      child.stdout.destroy();
      child.stderr.destroy();
      finish(null, "timed out");
    }, CALL_TIMEOUT_MS);
    child.stdout.setEncoding("utf8").on("data", (text) => (stdout += text));
    child.stderr.setEncoding("utf8").on("data", (text) => (stderr += text));
    child.on("error", (error) => finish(null, error.message));
    child.on("close", (code, signal) => finish(code, signal ? `killed by ${signal}` : undefined));
  });
}

function parseObject(text) {
  try {
    const value = JSON.parse(text);
    return value !== null && typeof value === "object" ? value : {};
  } catch {
    return {};
  }
}

/**
 * Plays a case and returns what happened, without judging it.
 * A call counts as "invalid" when it was refused: non-zero exit, some message,
 * no run outcome on stdout and trace.txt untouched. Any other call that prints
 * no outcome is reported as "no-json".
 */
export async function play(testCase, command) {
  const cwd = await mkdtemp(join(tmpdir(), "workflow-case-"));
  const readTrace = () => readFile(join(cwd, "trace.txt"), "utf8").catch(() => "");
  try {
    const files = { ...testCase.files, "workflow.yml": testCase.workflow };
    for (const [path, content] of Object.entries(files)) {
      await mkdir(dirname(join(cwd, path)), { recursive: true });
      await writeFile(join(cwd, path), content);
    }
    const calls = [];
    let runId;
    for (const call of testCase.calls) {
      const target = call.verb === "run" ? "workflow.yml" : runId;
      if (target === undefined) {
        calls.push({ exit: null, status: "not-called", message: "no run_id to resume" });
        continue;
      }
      const inputs = Object.entries(call.inputs ?? {}).flatMap(([k, v]) => ["-i", `${k}=${v}`]);
      const before = await readTrace();
      const result = await exec([...command, call.verb, target, "--json", ...inputs], cwd);
      const outcome = parseObject(result.stdout);
      const message = result.problem ?? (result.stderr.trim() || result.stdout.trim());
      let status = "no-json";
      if (typeof outcome.run_id === "string" && outcome.status !== "invalid") {
        runId = outcome.run_id;
        status = outcome.status;
      } else if (result.exit > 0 && message !== "" && before === (await readTrace())) {
        status = "invalid";
      }
      calls.push({ exit: result.exit, status, current_step_id: outcome.current_step_id, message });
    }
    return { calls, trace: await readTrace() };
  } finally {
    await rm(cwd, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** Returns the first difference between a case and what happened, or undefined. */
export function difference(testCase, actual) {
  const show = (value) => String(JSON.stringify(value)).slice(0, 160);
  for (const [index, call] of testCase.calls.entries()) {
    const got = actual.calls[index];
    // Any non-zero exit code is a valid refusal.
    const keys = call.expect.status === "invalid" ? ["status"] : ["status", "exit", "current_step_id"];
    for (const key of keys) {
      if (key in call.expect && call.expect[key] !== got[key]) {
        const note = got.message ? ` (${got.message.replace(/\s+/g, " ").slice(0, 120)})` : "";
        return `call ${index + 1} (${call.verb}) ${key}: expected ${show(call.expect[key])}, got ${show(got[key])}${note}`;
      }
    }
  }
  if (actual.trace === testCase.trace) return undefined;
  const want = testCase.trace.split("\n");
  const have = actual.trace.split("\n");
  let line = 0;
  while (want[line] === have[line]) line++;
  return `trace line ${line + 1}: expected ${show(want[line])}, got ${show(have[line])}`;
}
