import {
  type Command,
  forEachChild,
  type HereDoc,
  parse,
  type Redirection,
  type SyntaxNode,
  type TestExpression,
  type Word,
} from "unbash";
import { POSITIONAL, usesOf } from "./arguments.js";
import { AFTER_TEST, ARITHMETIC, assignedTo, COMMAND, type Hazard, NAME, type Sink, UNKNOWN } from "./hazards.js";

/** `word` is unquoted but never split, as in an assignment. `verbatim` is a here-document with a quoted delimiter. */
export type Quoting = "bare" | "word" | "double" | "single" | "verbatim" | "comment";

export interface ValuePosition {
  quoting: Quoting;
  hazards: Hazard[];
  /** For `verbatim`. */
  document?: HereDoc;
}

interface Context {
  quoting: Quoting;
  sinks: readonly Sink[];
  backticks?: boolean;
  document?: HereDoc;
}

/**
 * Where each value stands in a script. `markers` matches the stand-ins for the values and captures their numbers.
 * A wrong guess about quoting cannot run a value, which is only ever a variable; what matters is to miss no hazard.
 */
export function findValuePositions(script: string, markers: RegExp): Map<number, ValuePosition> {
  const survey = new ScriptScanner(markers);
  survey.visit(parse(script), { quoting: "bare", sinks: [] });
  const places = new Map<number, ValuePosition>();
  for (const { 1: number, index } of script.matchAll(markers)) {
    const found = survey.marked.get(Number(number));
    const before = script.slice(script.lastIndexOf("\n", index) + 1, index);
    const hazards = found ? survey.hazardsOf(found.sinks) : [];
    const inComment = !found && /(^|[\s;&|()`])#/.test(before);
    const escapedTwice = found?.backticks && (found.quoting === "verbatim" || before.endsWith("\\"));
    if (survey.broken) hazards.push({ ...UNKNOWN, splice: false });
    if ((!found && !inComment) || escapedTwice) hazards.push(UNKNOWN);
    const expands = found && found.quoting !== "single" && found.quoting !== "verbatim";
    if (expands && /(?<![\\$])\$$/.test(before.slice(-2))) hazards.push(NAME);
    places.set(Number(number), { quoting: found?.quoting ?? "comment", hazards, document: found?.document });
  }
  return places;
}

class ScriptScanner {
  readonly marked = new Map<number, Context>();
  broken = false;
  /** Where each shell variable, written file and function's output is used. */
  private readonly variables = new Map<string, Set<Sink>>();
  /** Where the standard input of each function ends up. */
  private readonly functions = new Map<string, Sink[]>();

  constructor(private readonly markers: RegExp) {}

  /** The hazards among some sinks, and those at every use of the variables among them. */
  hazardsOf(sinks: readonly Sink[]): Hazard[] {
    const reached = new Set(sinks);
    for (const sink of reached) {
      if (typeof sink === "string") for (const next of this.variables.get(sink) ?? []) reached.add(next);
    }
    return [...reached].filter((sink) => typeof sink !== "string");
  }

  /** Returns where the standard input of the commands in the node ends up. */
  visit(node: SyntaxNode, context: Context): Sink[] {
    const add = (...sinks: Sink[]): Context => ({ ...context, sinks: [...context.sinks, ...sinks] });
    switch (node.type) {
      case "Script":
        this.broken ||= Boolean(node.errors?.length);
        break;
      case "Command":
        return this.command(node, context);
      case "Pipeline": {
        const fed: Sink[] = [];
        for (const command of node.commands.toReversed()) fed.push(...this.visit(command, add(...fed)));
        return fed;
      }
      case "Redirected": {
        const stdin = this.visit(node.command, add(...filesWritten(node.redirects)));
        for (const redirect of node.redirects) this.redirect(redirect, stdin, context);
        return stdin;
      }
      case "Function":
        this.functions.set(node.name.value, this.visit(node.body, add(outputOf(node.name.value))));
        return this.visit(node.name, add(COMMAND));
      case "For":
      case "Select":
        this.visit(node.name, add(NAME));
        for (const word of node.wordlist ?? []) this.visit(word, add(node.name.value));
        if (!node.wordlist) this.use(POSITIONAL, add(node.name.value));
        return this.visit(node.body, context);
      case "Assignment":
        if (node.index) this.visit(node.index, add(ARITHMETIC));
        return this.visit(node.value, {
          ...add(...assignedTo(node.name)),
          quoting: node.value.type === "Word" ? "word" : "bare",
        });
      case "CommandExpansion":
      case "ProcessSubstitution":
      case "ArithmeticCommandExpansion": {
        const backticks = context.backticks || node.text.startsWith("`");
        return this.children(node, { quoting: "bare", sinks: indirect(context), backticks });
      }
      case "ArithmeticExpansion":
      case "ArithmeticCommand":
        return this.children(node, { ...add(ARITHMETIC), quoting: "double" });
      case "ArithmeticFor":
        for (const part of [node.initialize, node.test, node.update])
          if (part) this.visit(part, { ...add(ARITHMETIC), quoting: "double" });
        return this.visit(node.body, context);
      case "ArithmeticWord":
        for (const [name] of node.value.matchAll(/[A-Za-z_]\w*/g)) this.use(name, context);
        return node.parts ? this.children(node, context) : this.text(node.value, context);
      case "Slice":
        return this.children(node, add(ARITHMETIC));
      case "TestBinary":
        return this.children(node, /^-(eq|ne|lt|le|gt|ge)$/.test(node.operator) ? add(ARITHMETIC) : context);
      case "TestUnary":
        return this.children(node, node.operator === "-v" ? add(NAME) : context);
      case "TestLogical":
        for (const [index, operand] of node.operands.entries()) {
          this.visit(operand, context);
          // A shell without [[ ]] takes what follows && or || as a new command.
          const word = index > 0 ? leadingWord(operand) : undefined;
          if (word) this.visit(word, add(AFTER_TEST));
        }
        return [];
      case "SimpleExpansion":
        return this.use(node.text.slice(1), context);
      case "ParameterExpansion":
        this.use(node.parameter, node.prefix === "!" ? add(NAME) : context);
        if (node.index) this.visit(node.index, add(ARITHMETIC));
        if (!node.operation) return [];
        return this.visit(node.operation, node.operation.operator.endsWith("=") ? add(node.parameter) : context);
      case "DoubleQuoted":
      case "LocaleString":
        return this.children(node, { ...context, quoting: "double" });
      case "SingleQuoted":
        return this.text(node.text, { ...context, quoting: "single" });
      case "AnsiCQuoted":
        return this.text(node.text, add(UNKNOWN));
      case "Literal":
        return this.text(node.text, context);
      case "Word":
      case "HereDocBody":
      case "BraceExpansion":
      case "ExtendedGlob":
        if (!node.parts) return this.text(node.text, context);
    }
    return this.children(node, context);
  }

  private children(node: SyntaxNode, context: Context): Sink[] {
    const stdin = new Set<Sink>();
    forEachChild(node, (child) => {
      for (const sink of this.visit(child, context)) stdin.add(sink);
    });
    return [...stdin];
  }

  private command(node: Command, outer: Context): Sink[] {
    const words = node.name ? [node.name, ...node.args] : [];
    const texts = words.map((word) => (word.type === "Word" ? word.value : word.text));
    const [name = "", ...args] = texts;
    const copies = name === "tee" ? args.map(fileNamed) : [];
    const context = { ...outer, sinks: [...outer.sinks, ...filesWritten(node.redirects)] };
    const uses = usesOf(texts);
    const called = this.functions.get(name);
    if (called) this.use(outputOf(name), context);
    const stdin = [...uses.stdin, ...copies, ...filesWritten(node.redirects), ...(called ?? [])];
    // A shell without &> ends the command there, and runs the words after it.
    const cut = node.redirects.find((redirect) => redirect.type === "Redirect" && redirect.operator.startsWith("&"));
    for (const [index, word] of words.entries()) {
      const sinks = [...context.sinks, ...(uses.words[index] ?? [])];
      if (called) sinks.push(POSITIONAL);
      if (cut && word.pos > cut.pos) sinks.push(UNKNOWN);
      this.useFile(texts[index] as string, { ...context, sinks });
      stdin.push(...this.visit(word, { ...context, sinks }));
    }
    for (const part of node.prefix) if (part.type === "Assignment") this.visit(part, outer);
    for (const redirect of node.redirects) this.redirect(redirect, stdin, context);
    return stdin;
  }

  /** A word may name a file that the script wrote. Only the name can be an option, so only outright code counts. */
  private useFile(word: string, context: Context): void {
    this.use(fileNamed(word), {
      ...context,
      sinks: context.sinks.filter((sink) => typeof sink === "string" || !sink.harmless),
    });
  }

  private redirect(node: Redirection, stdin: readonly Sink[], context: Context): void {
    const fed = { ...context, sinks: [...context.sinks, ...stdin] };
    if (node.type === "HereDoc") {
      this.visit(node.body, { ...fed, quoting: node.delimiter?.quoted ? "verbatim" : "double", document: node });
    } else if (node.target) {
      const duplicates = node.type === "Redirect" && node.operator.endsWith("&");
      const sinks = duplicates ? [UNKNOWN] : node.type === "HereString" || node.operator === "<" ? fed.sinks : [];
      if (node.operator === "<") this.useFile(node.target.value, fed);
      this.visit(node.target, { ...context, quoting: "word", sinks });
    }
  }

  private text(text: string, context: Context): Sink[] {
    for (const [, number] of text.matchAll(this.markers))
      this.marked.set(Number(number), { ...context, sinks: applying(context) });
    return [];
  }

  private use(variable: string, context: Context): Sink[] {
    const name = /^([1-9]\d*|[@*])$/.test(variable) ? POSITIONAL : variable;
    const sinks = this.variables.get(name) ?? new Set();
    for (const sink of indirect(context)) sinks.add(sink);
    this.variables.set(name, sinks);
    return [];
  }
}

/** Files and functions share the table of variables, under names that no variable can have. */
function fileNamed(path: string): string {
  return `>${path.replace(/^\.\//, "")}`;
}

function outputOf(functionName: string): string {
  return `${functionName}()`;
}

function filesWritten(redirects: readonly Redirection[]): Sink[] {
  return redirects.flatMap((node) => {
    const writes = node.type === "Redirect" && /^&?>[>|]?$/.test(node.operator);
    return writes && node.target && !node.target.value.startsWith("/dev/") ? [fileNamed(node.target.value)] : [];
  });
}

function leadingWord(test: TestExpression): Word | undefined {
  switch (test.type) {
    case "TestBinary":
      return test.left;
    case "TestUnary":
      return test.pos === test.operand.pos ? test.operand : undefined;
    case "TestLogical":
      return leadingWord(test.operands[0] as TestExpression);
    default:
      return leadingWord(test.type === "TestNot" ? test.operand : test.expression);
  }
}

function applying({ sinks, quoting }: Context): Sink[] {
  return sinks.filter((sink) => typeof sink === "string" || !sink.unquoted || quoting === "bare");
}

function indirect(context: Context): Sink[] {
  return applying(context).map((sink) =>
    typeof sink === "string" ? sink : (sink.indirect ?? { ...sink, splice: false, unquoted: false }),
  );
}
