import { quote } from "shlex";
import type { ShellProgram } from "./box.js";

type Script = Pick<ShellProgram, "script" | "env">;

const FUNCTION = "__towpath_step";

/** What could tell a function in a subshell from a script in a shell of its own. */
const TELLING = new RegExp(
  [
    // The shell's process id and options, and what signals it or takes its place.
    /\$\{?[$-]|kill|\b(exec|pgrep|trap)\b/,
    // Job control, which a subshell lacks, and the list of options.
    /\bset( +[-+]\w+){0,4} +(-\w*m|monitor|[-+]o(?! +\w))/,
    // A redirection that dash checks only as it runs, and then blames on the line of its own input.
    /[<>]&(?![\d-])/,
    // Builtins that know of functions, or of being parsed piece by piece, and those that may bring them in.
    /\b(alias|eval|local|return)\b|(?<![\w./])\.\s/,
    // What `sh -c` takes for an option, reads differently at the very end, or refuses.
    /^[-+]|\\$|\0/,
  ]
    .map(({ source }) => source)
    .join("|"),
);
/** A name that `export` takes, and that a shell does not act on as it starts. */
const PLAIN_NAME = /^(?!(IFS|LINENO|OPTIND|PPID|PWD|LD_\w*)$)[A-Za-z_]\w*$/;

/** Whether `commandFor` gives the same output and exit code as `/bin/sh -c`, where that is dash. */
export function suitsResident({ script, env }: Script): boolean {
  const isPlain = ([name, value]: [string, string]): boolean => PLAIN_NAME.test(name) && !value.includes("\0");
  return !TELLING.test(script) && Object.entries(env).every(isPlain);
}

/**
 * Runs a script in a subshell that reads descriptor 3, then prints its exit code. The script becomes a function, since
 * `eval` alone would put its own name in the script's errors. One that does not parse as a whole gets a real `sh -c`.
 */
export function commandFor({ script, env }: Script, stdout: string, stderr: string): string {
  const exports = Object.entries(env).map(([name, value]) => `export ${name}=${quote(value)}; `);
  // Without the `if`, a stray brace would close the function, and what follows it would run.
  const definition = quote(`if :; then ${FUNCTION}() { ${script}\n}; fi`);
  const define = `command eval ${definition} 2>&- || exec /bin/sh -c ${quote(script)}`;
  return `(exec <&3 3<&- >${stdout} 2>${stderr}; ${exports.join("")}${define}; ${FUNCTION}); echo $?\n`;
}
