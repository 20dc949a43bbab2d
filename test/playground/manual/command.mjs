import { spawn } from "node:child_process";
import { constants } from "node:os";
import { MAX_STREAM_BYTES } from "./messages.mjs";

const TERM_GRACE_MS = 2000;
/** How long a process that was left in the background may hold the output open. */
const PIPE_GRACE_MS = 500;

/** Starts a program in a process group of its own. `exited` gives its exit code as a shell would. */
export function startCommand(argv, onOutput, options = {}) {
  const child = spawn(argv[0], argv.slice(1), { ...options, detached: true });
  let isOver = false;
  const signalGroup = (signal) => {
    try {
      process.kill(-child.pid, signal);
    } catch {
      // The group has ended by itself.
    }
  };
  const stop = () => {
    if (isOver) return;
    signalGroup("SIGTERM");
    setTimeout(signalGroup, TERM_GRACE_MS, "SIGKILL").unref();
  };

  let room = MAX_STREAM_BYTES;
  for (const stream of ["stdout", "stderr"]) {
    child[stream].on("data", (bytes) => {
      if (isOver || room < 0) return;
      room -= bytes.length;
      if (room >= 0) return onOutput(stream, bytes);
      onOutput("stderr", `\nThe command printed more than ${MAX_STREAM_BYTES / 2 ** 20} MiB and was ended.\n`);
      stop();
    });
  }
  // A command need not read its input.
  child.stdin.on("error", () => {});

  const exited = new Promise((resolve) => {
    const finish = (code) => {
      isOver = true;
      resolve(code);
    };
    child.on("error", (error) => {
      onOutput("stderr", `${argv[0]}: ${error.code === "ENOENT" ? "command not found" : error.message}\n`);
      finish(error.code === "ENOENT" ? 127 : 126);
    });
    child.on("exit", (code, signal) => {
      const report = () => finish(code ?? 128 + constants.signals[signal]);
      child.on("close", report);
      // The immediate lets one more poll read the pipes, however late the timer fires.
      setTimeout(setImmediate, PIPE_GRACE_MS, report);
    });
  });
  return { write: (bytes) => void child.stdin.write(bytes), endInput: () => void child.stdin.end(), stop, exited };
}
