/** A reason why a value, where it stands in a script, may be more than data. */
export interface Hazard {
  /** Completes "it would become …". */
  what: string;
  /** How to pass the value as data instead. */
  advice: string;
  /** Whether a trusted value is put into the script's text, as Spec Kit would, and not bound to a variable. */
  splice: boolean;
  /** Untrusted text that can do no harm here. */
  harmless?(text: string): boolean;
  /** Applies only where the shell splits the value into words. */
  unquoted?: boolean;
  /** What is left of it when the value arrives through a variable or `$( )`. By default the same, but not spliced. */
  indirect?: Hazard;
}

const AS_ARGUMENT =
  'Pass it as an argument of a fixed command, as in `tool "{{ … }}"`, or branch on it with `if` or `switch`.';

export function code(what: string, advice = AS_ARGUMENT): Hazard {
  return { what, advice, splice: true };
}

export const COMMAND = code("the name of a command");
export const NAME = code("the name of a variable");
export const UNKNOWN = code(
  "part of the script in a place that cannot be shown to be data",
  "Check the script's syntax, or pass the value through the step's `env` and write \"$NAME\".",
);

export const AFTER_TEST: Hazard = {
  what: "the name of a command, where /bin/sh has no [[ ]]",
  advice: "Write each test in its own [ ].",
  splice: false,
};

/** `perl -n` and `-p` open their operands in a way that runs `command|`. */
export const PERL_FILE: Hazard = {
  what: "a command that perl opens as a file",
  advice: "Redirect standard input from the file instead.",
  splice: false,
  harmless: (text) => !/[|<>]/.test(text),
};

const NUMBER_ADVICE = "Make it a number first, with `from_json` or `output_format: json`.";

export const ARITHMETIC: Hazard = {
  ...code("shell arithmetic", NUMBER_ADVICE),
  harmless: (text) => /^\s*-?\d+\s*$/.test(text),
  // Bash runs the commands in an array subscript such as a[$(…)].
  indirect: { what: "shell arithmetic", advice: NUMBER_ADVICE, splice: false, harmless: (text) => !/[$`]/.test(text) },
};

const QUOTE_IT = "Put it in double quotes.";

/** Bash's `test -v` evaluates the subscript of the name after it. */
export const TEST_OPERATOR: Hazard = {
  what: "an operator of test",
  advice: QUOTE_IT,
  splice: false,
  unquoted: true,
  harmless: (text) => !/(^|\s)-v\s/.test(text),
};

/** Before a program's own name or text, more words or fewer would shift the value into that place. */
export function oneWord(program: string): Hazard {
  const what = `several words, or none, among the options of ${program}`;
  return { what, advice: QUOTE_IT, splice: false, unquoted: true, harmless: (text) => /^[^\s*?[]+$/.test(text) };
}

export function leadingOption(program: string): Hazard {
  const advice = "Put `--` or `./` before it.";
  return {
    what: `an option of ${program}`,
    advice,
    splice: false,
    harmless: (text) => !text.trimStart().startsWith("-"),
  };
}

export function splitOption(program: string): Hazard {
  return {
    what: `options of ${program}`,
    advice: QUOTE_IT,
    splice: false,
    unquoted: true,
    harmless: (text) => !/\s-/.test(text),
  };
}

/** Variables whose value picks or is code for the programs that follow. */
const CODE_VARIABLES =
  /^(PATH|ENV|BASH_ENV|PS4|SHELL|EDITOR|VISUAL|PAGER|(LD|DYLD)_\w+|NODE_(OPTIONS|PATH)|PYTHON(PATH|HOME|STARTUP)|PERL5(OPT|LIB)|RUBY(OPT|LIB)|GIT_(SSH|SSH_COMMAND|EDITOR|PAGER|ASKPASS|EXTERNAL_DIFF|EXEC_PATH))$/;

/** Where a value goes: into danger, or into the variable or file of that name. */
export type Sink = Hazard | string;

export function assignedTo(variable: string): Sink[] {
  if (!CODE_VARIABLES.test(variable)) return [variable];
  return [variable, { ...code(`the value of ${variable}, which decides what code runs`), splice: false }];
}
