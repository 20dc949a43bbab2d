import { spawnSync } from "node:child_process";
import { constants } from "node:os";
import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { Project, shell, workflow } from "./project.js";

const FILES = {
  "bin/die": "#!/bin/sh\nkill -TERM $$\n",
  "bin/end-parent": "#!/bin/sh\nkill -KILL $PPID\n",
  "bin/end-group": "#!/bin/sh\nkill -TERM 0\n",
  "aliases.sh": "alias greet='echo hello'\n",
};

const PIECES = [
  ...["echo a", "echo b >&2", "true", "false", "exit 3", "exit 143", "exit", "false && echo no", "! true", "cat"],
  ...["no-such-program", "./aliases.sh", "cd missing", "cd bin; ls", "shift", "echo $((1 / 0))", ": < missing"],
  ...['echo "$0 $# $? $- ${x-unset} ${OLDPWD-unset} $LINENO"', 'echo "$? $# ${x-unset} $V"', "echo ${none?}", "x=1"],
  ...["set -e", "set -u", "set -x", "set -v", "set -n", "set -- p q", "getopts a o -a; echo $o", "umask 077", "umask"],
  ...["f() { echo $1; }", "f z", "f() { return 4; }", "return 5", "local y", "break", "continue", "readonly x=2"],
  ...["alias greet='echo hi'", ". ./aliases.sh", "greet", "eval missing", "trap 'echo bye $1' EXIT", "exec bin/die"],
  ...[
    "bin/die",
    "(bin/die)",
    "bin/end-parent; :",
    "bin/end-group",
    "kill -INT 0",
    "{ echo c & wait; } 2>&-",
    "echo `echo d`",
  ],
  ...["cat <<E\n$x é\nE", "cat <<E", "for i in 1 2; do echo $i; done", "a b; read l", "# note", "", "-x", "\\"],
  ...["{", "}", "(", ")", "fi", "else", "if true; then", ";;", "'", '"', "$(", "echo e &&", "arr=(1 2)", "f()"],
];
const script = fc
  .array(fc.tuple(fc.constantFrom(...PIECES), fc.constantFrom("\n", "\n", "; ", " || ")), {
    minLength: 1,
    maxLength: 5,
  })
  .map((parts) => parts.flat().slice(0, -1).join(""))
  .filter((text) => text.trim() !== "");
const env = fc.constantFrom({}, {}, {}, { V: "it's $x\n" }, { IFS: "a" }, { OPTIND: "3" }, { PS4: "> " });

const RARE = [
  "\\. ./aliases.sh\ngreet",
  "case a in a). ./aliases.sh;; esac\ngreet",
  "set -e -m",
  "set +o",
  "x=no; : >&$x",
];

test("deep into a run, any script gives what /bin/sh -c gives", async () => {
  const samples = fc.sample(fc.tuple(script, env), { seed: 7, numRuns: Number(process.env.SCRIPT_TRIALS ?? 400) });
  samples.push(...RARE.map((run): (typeof samples)[number] => [run, {}]));
  const steps = samples.map(([run, env], n) => shell(`s${n}`, run, { env, continue_on_error: true }));
  const project = new Project({ ...FILES, "w.yml": workflow(steps) });
  const { run_id, status } = await project.json("run", "w.yml");
  expect(status).toBe("completed");
  const results = JSON.parse(project.runFile(run_id, "state.json")).step_results;

  const differences = steps.flatMap(({ id, run, env }) => {
    const options = { cwd: project.root, env: { ...project.env, ...env }, detached: true, encoding: "utf8" } as const;
    const { status, signal, stdout, stderr } = spawnSync("/bin/sh", ["-c", run], options);
    const expected = { exit_code: status ?? -constants.signals[signal], stdout, stderr };
    const { output } = results[id];
    return JSON.stringify(output) === JSON.stringify(expected) ? [] : [{ run, env, output, expected }];
  });
  expect(differences).toEqual([]);
});
