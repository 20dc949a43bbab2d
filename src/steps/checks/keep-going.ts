import { posix } from "node:path";
import { matchGlob } from "../../globs.js";

/** One command of an `&&` list, as it is run when failures do not stop the list. */
export interface Part {
  command: string;
  script: string;
}

type ReadFile = (path: string) => Promise<string | undefined>;

const TOKEN = /'[^']*'|"(?:\\.|[^"\\])*"|\\.|\$\{\w+\}|&&|\|\||<<|[<>]&|./gs;
const NOT_A_PLAIN_LIST = new Set(["||", "<<", ";", "&", "\n", "`", "#", "{", "'", '"']);
/** What later commands build on. If one of these fails, the list still ends. */
const PREPARES = /^(?:cd|pushd|export|source|\.|set|unset|umask)\s|^\w+=\S*$/;
const PACKAGE_SCRIPT = /^(?:npm|pnpm|yarn)(?: (?:-s|--silent))?(?: run(?:-script)?)?(?: (?:-s|--silent))? ([\w:.-]+)$/;
/** npm-run-all with nothing but scripts' names, their patterns, and options that leave the scripts as they are. */
const RUN_ALL =
  /^(?:run-[sp]|npm-run-all2?)((?: +(?:-[splnc]|--(?:serial|sequential|parallel|silent|print-label|print-name|aggregate-output|continue-on-error)|["']?[\w*][\w:.*-]*["']?))+)$/;
const PACKAGE_PATH = 'PATH="$PWD/node_modules/.bin:$PATH"';
const MAX_DEPTH = 5;

/** Asks a runner to stop at the first failure. Go, unittest and Mocha then print nothing to show that they did. */
export const STOP_OPTION = / --?(?:failfast|fail-fast|bail)(?:=true|[= ]\d+)?(?=\s|$)/;

/**
 * pnpm running a script or a program in several packages. Its other commands refuse `--no-bail`, and in a single package
 * that option turns a failure into exit code 0.
 */
const RECURSIVE_PNPM = new RegExp(
  "(?<![\\w-])pnpm(?:\\.cjs)?(?=(?: (?:run|exec|-\\S+))*? (?:-r|--recursive|-F|--filter)\\b)" +
    "(?!.* (?:i|install|add|remove|update|rebuild|pack|publish|deploy|list|ls|why|audit|outdated|licenses)(?: |$))",
);

/** Runners that stop at the first failure, and what makes them go on. */
const KEEP_GOING: [RegExp, string][] = [
  [STOP_OPTION, ""],
  [RECURSIVE_PNPM, "$& --no-bail"],
  [/(?<![\w./-])turbo(?!.*--continue)(?: [^\s|<>()]+)+?(?= -- |$)/, "$& --continue"],
  [/\bcargo test\b(?!.*--no-fail-fast)/, "$& --no-fail-fast"],
  [/(?<![\w-])mvnw?(?= )/, "$& --fail-at-end"],
  [/(?<![\w-])gradlew?(?= )(?!.*--continue)/, "$& --continue"],
  [/(?<![\w./-])pytest(?: [^|<>()]*)?$/, "$& --maxfail=0 --continue-on-collection-errors"],
];

const STOPS_FIRST = new RegExp(KEEP_GOING.map(([{ source }]) => source).join("|"));

/** Any other shell syntax leaves the script whole. */
function splitList(script: string): string[] {
  const commands = [""];
  let depth = 0;
  for (const [token] of script.trim().matchAll(TOKEN)) {
    if (token === "(") depth += 1;
    if (token === ")") depth -= 1;
    if (depth === 0 && NOT_A_PLAIN_LIST.has(token)) return [script.trim()];
    if (depth === 0 && token === "&&") commands.push("");
    else commands[commands.length - 1] += token;
  }
  return commands.map((command) => command.trim());
}

/** The commands that a test command is made of, with those of the package scripts that it calls. */
export async function listParts(script: string, read: ReadFile, folder = ".", depth = 0): Promise<Part[]> {
  const parts: Part[] = [];
  let here = folder;
  for (const command of splitList(script)) {
    const target = /^cd +['"]?(.+?)['"]?$/.exec(command)?.[1];
    if (target) here = posix.join(here, target);
    const inner = depth < MAX_DEPTH ? await listInnerParts(command, read, here, depth) : [];
    if (inner.length > 1 || inner.some((part) => STOPS_FIRST.test(part.command))) parts.push(...inner);
    else parts.push({ command, script: KEEP_GOING.reduce((text, [from, to]) => text.replace(from, to), command) });
  }
  return parts;
}

/** The parts of a command in parentheses, or of a package script. */
async function listInnerParts(command: string, read: ReadFile, folder: string, depth: number): Promise<Part[]> {
  const inner = /^\(([^()]*)\)$/.exec(command)?.[1];
  if (inner !== undefined) return inOwnShells(await listParts(inner, read, folder, depth + 1));
  const name = PACKAGE_SCRIPT.exec(command)?.[1];
  const runAll = RUN_ALL.exec(command)?.[1];
  if (name === undefined && runAll === undefined) return [];
  const scripts = parseScripts(await read(posix.join(folder, "package.json")));
  if (name === undefined) {
    const list = matchScripts(runAll ?? "", Object.keys(scripts)).map((each) => `npm run ${each}`);
    return list.length > 0 ? listParts(list.join(" && "), read, folder, depth + 1) : [];
  }
  if (typeof scripts[name] !== "string") return [];
  const parts: Part[] = [];
  for (const script of [scripts[`pre${name}`], scripts[name], scripts[`post${name}`]]) {
    if (typeof script === "string")
      parts.push(...inOwnShells(await listParts(script, read, folder, depth + 1), PACKAGE_PATH));
  }
  return parts;
}

/** The scripts that npm-run-all's arguments name, in its order. To it, `:` is what `/` is in a path. */
function matchScripts(typed: string, names: readonly string[]): string[] {
  const patterns = typed.split(/[ "']+/).filter((word) => /^[\w*]/.test(word));
  const matches = patterns.map((pattern) => {
    const isMatch = matchGlob(pattern.replaceAll(":", "/"));
    return names.filter((name) => isMatch(name.replaceAll(":", "/")));
  });
  const found = [...new Set(matches.flat())];
  return found.every((name) => PACKAGE_SCRIPT.test(`npm run ${name}`)) ? found : [];
}

/** A `cd` must not outlast its script, so each part gets a shell that repeats the preparing commands before it. */
function inOwnShells(parts: readonly Part[], ...first: string[]): Part[] {
  const preparing: string[] = [];
  return parts.flatMap(({ command, script }) => {
    if (PREPARES.test(script)) {
      preparing.push(command);
      return [];
    }
    const whole = [...first, ...preparing, `{ ${script}\n}`].join(" && ");
    return { command: [...preparing, command].join(" && "), script: `(${whole})` };
  });
}

function parseScripts(text = "{}"): Record<string, unknown> {
  try {
    return Object(JSON.parse(text).scripts);
  } catch {
    // The package manager has reported that in the first run.
    return {};
  }
}

/** One script that runs every part, and prints the marker with the exit code after each. */
export function joinParts(parts: readonly Part[], marker: string): string {
  const lines = parts.map(({ script }) => {
    const stop = PREPARES.test(script) ? '\n[ "$towpath_code" = 0 ] || exit 1' : "";
    return `${script}\ntowpath_code=$?; printf '\\n%s %s\\n' ${marker} "$towpath_code"${stop}`;
  });
  return ["exec 2>&1", ...lines].join("\n");
}

/** What each part printed. A part without an exit code was running when the script ended; later ones are left out. */
export function splitOutput(
  parts: readonly Part[],
  marker: string,
  printed: string,
): { command: string; printed: string; exitCode?: number }[] {
  const pieces = printed.split(new RegExp(`\\n${marker} (\\d+)\\n`));
  const ended = Math.floor(pieces.length / 2);
  const hasStopped = PREPARES.test(parts[ended - 1]?.script ?? "") && pieces.at(-2) !== "0";
  return parts.slice(0, hasStopped ? ended : ended + 1).map(({ command }, index) => {
    const code = pieces[2 * index + 1];
    return { command, printed: pieces[2 * index] ?? "", exitCode: code === undefined ? undefined : Number(code) };
  });
}
