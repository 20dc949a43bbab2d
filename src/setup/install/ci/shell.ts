import { quote } from "shlex";
import { type Command, type PipelineNode, parse } from "unbash";
import { joinFolder } from "./jobs.js";

/** One command of a script, with what it needs of the lines before it. */
export interface ScriptCommand {
  /** As `/bin/sh` can run it. */
  text: string;
  /** The words of each program that it starts. */
  programs: string[][];
  folder: string;
  /** Earlier lines that changed the shell, such as `export`. */
  preamble: string[];
  /** A program with its arguments, and nothing else. */
  isSimple: boolean;
  writesFile: boolean;
  inBackground: boolean;
  mayFail: boolean;
}

const BASH_ONLY =
  /\[\[|<<<|<\(|&>|\|&|\$'|=\(|\{[\w.*-]*,[\w.,*-]*\}|\$\{\w+[/:^,][^-=+?]|\b(source|pushd|shopt|function) | == /;
/** A script that collects failures and exits later would always pass if its lines ran apart. */
const KEEPS_STATE =
  /\$\?|\bset \+e|\bexit "?\$|(\|\||\bthen|\bdo|\belse|^[ \t]+)\s*(export )?\w+=\S*\s*(;|$)|^\w+ *\(\) *\{/m;
const CHANGES_SHELL = /^(export|source|\.|unset|eval|ulimit|cd|pushd)$/;

/** Splits a script at its lines and at `&&`, and follows `cd`. */
export function splitScript(script: string, start: string): ScriptCommand[] {
  const parsed = parse(script);
  const commands: ScriptCommand[] = [];
  const preamble: string[] = [];
  const earlier: string[] = [];
  let folder = start;
  const add = (node: object, source: string, inBackground = false): void => {
    const simple = listNodes(node, "Command") as Command[];
    const isPiped = listNodes(node, "Pipeline").length > 0;
    const isSimple = simple[0] === node;
    const text = isSimple ? source.replace(/\s*\\\n\s*/g, " ") : source;
    // Without pipefail, `test | tee log` passes whatever the tests do.
    const needsBash = isPiped || BASH_ONLY.test(text) || (!isSimple && /[\n;]/.test(text));
    commands.push({
      text: needsBash ? `bash -eo pipefail -c ${quote(text)}` : text,
      programs: simple.map(listWords).filter((words) => words.length > 0),
      ...{ folder, preamble: [...preamble], isSimple: isSimple && !needsBash, inBackground },
      writesFile: simple.some(writesFile),
      mayFail: /\|\|\s*(true|:|echo\b.*|exit 0)$/.test(text),
    });
  };
  // The text of a here-document lies outside its command's.
  if (parsed.errors?.length || listNodes(parsed, "HereDoc").length > 0 || KEEPS_STATE.test(script)) {
    add(parsed, script.trim());
    return commands;
  }
  for (const { command, background } of parsed.commands) {
    const isChain = command.type === "AndOr" && command.operators.every((operator) => operator === "&&");
    for (const node of isChain ? command.commands : [command as PipelineNode]) {
      const source = script.slice(node.pos, node.end);
      const [name, target = ""] = node.type === "Command" ? listWords(node) : ["compound"];
      const isPlain = /^[^$~`]+$/.test(target.replace(/^\$GITHUB_WORKSPACE/, "."));
      if (name === "set" || name === "shopt" || name === "trap") continue;
      if (name === "popd" || (name === "cd" && target === "-")) folder = earlier.pop() ?? start;
      else if ((name === "cd" || name === "pushd") && isPlain) {
        earlier.push(folder);
        folder = joinFolder(folder, target);
      } else if (name === undefined) preamble.push(`export ${source}`);
      else if (CHANGES_SHELL.test(name)) preamble.push(source.replace(/^source /, ". "));
      else add(node, source, background);
    }
  }
  return commands;
}

function writesFile({ name, redirects }: Command): boolean {
  return name?.value === "tee" || redirects.some(({ operator }) => /^>>?$/.test(operator));
}

/** Every program that a script may start, whatever its conditions. */
export function listPrograms(script: string): string[][] {
  return (listNodes(parse(script), "Command") as Command[]).map(listWords).filter((words) => words.length > 0);
}

function listWords({ name, args }: Command): string[] {
  return name ? [name.value, ...args.map((word) => (word.type === "Word" ? word.value : word.text))] : [];
}

function listNodes(node: unknown, type: string): object[] {
  if (typeof node !== "object" || node === null) return [];
  // The parser works these out only when they are asked for, so `Object.values` misses them.
  const { type: own, parts, script, value } = node as Record<string, unknown>;
  const children = new Set([...(own === "Word" ? [] : Object.values(node)), parts, script, value]);
  return [...(own === type ? [node] : []), ...[...children].flatMap((child) => listNodes(child, type))];
}
