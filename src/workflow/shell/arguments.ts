import {
  ARITHMETIC,
  assignedTo,
  COMMAND,
  code,
  type Hazard,
  leadingOption,
  NAME,
  oneWord,
  PERL_FILE,
  type Sink,
  splitOption,
  TEST_OPERATOR,
} from "./hazards.js";
import { lists, type Program, programNamed } from "./programs.js";

/** Where the words of one command, and its standard input, end up. */
export interface Uses {
  words: Sink[][];
  stdin: Sink[];
}

/** The variable that stands for `$1`, `$@` and the rest. */
export const POSITIONAL = "@";

/** A word that starts with a marked value or an expansion. */
const STARTS_OPEN = /^[$`\ue000-\uf8ff]/;
const ASSIGNMENT = /^([A-Za-z_]\w*)\+?=/;

/** `words` are a command's name and arguments with their quotes removed. */
export function usesOf(words: readonly string[]): Uses {
  const [first, ...args] = words;
  if (first === undefined) return { words: [], stdin: [] };
  const { words: rest, stdin } = argumentUses(first.replace(/.*\//, ""), args);
  return { words: [[COMMAND], ...rest], stdin };
}

function argumentUses(name: string, args: readonly string[]): Uses {
  const each = (sinks: (word: string, index: number) => Sink[], stdin: Sink[] = []): Uses => ({
    words: args.map(sinks),
    stdin,
  });
  if (/^(export|local|readonly|declare|typeset|unset)$/.test(name)) return each((word) => assigned(word) ?? [NAME]);
  if (name === "read") return each(() => [NAME], args.flatMap(assignedTo));
  if (name === "let") return each(() => [ARITHMETIC]);
  if (name === "set") return each(() => [POSITIONAL]);
  if (name === "printf" && args[0] === "-v")
    return each((_, index) => (index === 1 ? [NAME] : assignedTo(args[1] ?? "")));
  if (name === "printf")
    return each((word, index) => (index === 0 && STARTS_OPEN.test(word) ? [leadingOption(name)] : []));
  if (name === "test" || name === "[") return each(() => [TEST_OPERATOR]);
  if (/^(echo|grep)$/.test(name) || (name === "command" && /^-v$/i.test(args[0] ?? ""))) return each(() => []);
  if (name === "find") return findUses(args);
  if (name === "xargs") return xargsUses(args);
  const program = programNamed(name);
  if (program) return programUses(name, program, args);
  // A program that a variable names may be any interpreter.
  if (STARTS_OPEN.test(name))
    return each((_, index) => (/^-\w*[ce]$/.test(args[index - 1] ?? "") ? [code("program text")] : []));
  // Tools such as `docker run` and `uv run` take a command somewhere among their arguments.
  const inner = args.findIndex((word, index) => startsProgram(word, args[index + 1]));
  if (inner < 0) return each(() => []);
  const uses = usesOf(args.slice(inner));
  return { ...uses, words: [...args.slice(0, inner).map(() => []), ...uses.words] };
}

function assigned(word: string): Sink[] | undefined {
  const variable = ASSIGNMENT.exec(word)?.[1];
  return variable === undefined ? undefined : assignedTo(variable);
}

function startsProgram(word: string, next = ""): boolean {
  const program = programNamed(word.replace(/.*\//, ""));
  if (program?.operand !== "program" || word === ".") return false;
  return program.inline ? lists(program.inline, next) : /^-\w*c$/.test(next);
}

function programText(name: string, { example }: Program): Hazard {
  return code(`code for ${name}`, example && `Pass it as data, through ${example}.`);
}

function programUses(name: string, program: Program, args: readonly string[]): Uses {
  const text = programText(name, program);
  const words: Sink[][] = [];
  const asOperand = (word: string): Sink[] => [
    splitOption(name),
    ...(STARTS_OPEN.test(word) ? [leadingOption(name)] : []),
  ];
  const opensOperands = name.startsWith("perl") && args.some((word) => /^-[a-z\d]*[np]/.test(word));
  let options = true;
  let given = false;
  let fromStdin = false;
  let skip = program.skip ?? 0;
  while (words.length < args.length) {
    const word = args[words.length] as string;
    if (options && word === "--") {
      options = false;
      words.push([]);
    } else if (options && /^(-.|\+[a-z])/i.test(word)) {
      const { kind, values } = optionIn(word.replace(/^\+/, "-"), program);
      const sinks = kind === "valued" || kind === "pairs" ? [oneWord(name)] : [text];
      for (let n = 0; n <= values; n++) words.push(n === 0 && values > 0 ? [text] : sinks);
      // `sh -s` reads its program from standard input, and takes its operands as data.
      if (/sh$/.test(name) && /^-\w*s/.test(word) && program.operand === "program") given = fromStdin = true;
      given ||= kind === "inline";
      if (kind === "inline" && program.optionsEnd === "inline") options = false;
    } else if (given || program.operand === "data") {
      words.push([...(options ? asOperand(word) : []), ...(opensOperands ? [PERL_FILE] : [])]);
      options &&= program.optionsEnd === "never";
    } else if (word === "" || program.verb?.test(word) || skip-- > 0) {
      words.push([oneWord(name), ...asOperand(word)]);
    } else if (program.operand === "program") {
      words.push([text]);
      given = true;
      fromStdin = word === "-" || word === "/dev/stdin";
      options &&= program.optionsEnd === "never";
    } else if (!program.joins && assigned(word)) {
      words.push([oneWord(name), ...(assigned(word) ?? [])]);
    } else {
      const command = args.slice(words.length);
      const inner = usesOf(program.joins ? command.join(" ").trim().split(/\s+/) : command);
      const rest = program.joins ? command.map(() => [text]) : inner.words;
      return { words: [...words, ...rest], stdin: name === "parallel" ? [text] : inner.stdin };
    }
  }
  return { words: words.slice(0, args.length), stdin: fromStdin || (program.stdin && !given) ? [text] : [] };
}

const OPTION_KINDS = ["inline", "code", "valued", "pairs"] as const;
type OptionKind = (typeof OPTION_KINDS)[number];

/** The option in a word such as `-ne` or `--file=x`, and how many of the following words belong to it. */
function optionIn(word: string, program: Program): { kind?: OptionKind; values: number } {
  const kindOf = (option: string): OptionKind | undefined => OPTION_KINDS.find((kind) => lists(program[kind], option));
  const whole = kindOf(word);
  if (whole) return { kind: whole, values: whole === "pairs" ? 2 : 1 };
  if (word.startsWith("--")) return { kind: kindOf(word.replace(/=.*/s, "")), values: 0 };
  const letters = /^-([A-Za-z\d]*)/.exec(word)?.[1] ?? "";
  const at = [...letters].findIndex((letter) => kindOf(`-${letter}`));
  return at < 0 ? { values: 0 } : { kind: kindOf(`-${letters[at]}`), values: at + 2 === word.length ? 1 : 0 };
}

/** `xargs` puts its input after the command, or in place of a token. */
function xargsUses(args: readonly string[]): Uses {
  const option = args.findIndex((word) => word.startsWith("-I"));
  const token = option < 0 ? "{}" : args[option]?.slice(2) || (args[option + 1] ?? "{}");
  const replaces = option >= 0 || args.some((word) => word === "-i" || word === "--replace");
  const { words } = programUses("xargs", programNamed("xargs") as Program, [...args, "$input"]);
  const own = words.slice(0, -1);
  const fed = replaces ? own.filter((_, index) => index !== option && args[index]?.includes(token)) : words.slice(-1);
  // With no command, xargs runs echo.
  if (!own.flat().includes(COMMAND)) return { words: own, stdin: [] };
  return { words: own, stdin: fed.flat().filter((sink) => typeof sink !== "string" && sink.splice) };
}

function findUses(args: readonly string[]): Uses {
  const words: Sink[][] = [];
  while (words.length < args.length) {
    const at = words.length;
    const word = args[at] as string;
    const isValue = args[at - 1]?.startsWith("-");
    words.push([splitOption("find"), ...(STARTS_OPEN.test(word) && !isValue ? [leadingOption("find")] : [])]);
    if (!/^-(exec|ok)(dir)?$/.test(word)) continue;
    const end = args.findIndex((each, index) => index > at && (each === ";" || each === "+"));
    const { words: inner } = usesOf(args.slice(at + 1, end < 0 ? undefined : end));
    words.push(...inner.map((sinks) => [...sinks, splitOption("find")]));
  }
  return { words, stdin: [] };
}
