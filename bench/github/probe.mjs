// Loaded into the action's process. It records each program that the action starts, and writes them out on exit.
import childProcess from "node:child_process";
import { writeFileSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";

const { spawn, execFileSync } = childProcess;
const programs = [];

function begin(file, args) {
  const { user, system } = process.cpuUsage();
  const program = { line: [file, ...args].join(" "), start: performance.now(), cpu: (user + system) / 1000 };
  programs.push(program);
  return () => {
    program.end = performance.now();
  };
}

childProcess.spawn = (file, args, options) => {
  const end = begin(file, args);
  return spawn(file, args, options).on("close", end);
};
childProcess.execFileSync = (file, args, options) => {
  const end = begin(file, args);
  const output = execFileSync(file, args, options);
  end();
  return output;
};
syncBuiltinESMExports();
process.on("exit", () => writeFileSync(process.env.PROBE_FILE, JSON.stringify(programs)));
