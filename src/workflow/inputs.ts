import type { Problem } from "../problem.js";
import { equal } from "./expressions/operators.js";
import type { InputDefinition, Workflow } from "./model.js";
import { parseNumber } from "./numbers.js";
import { renderElement } from "./render.js";
import { didYouMean } from "./suggest.js";
import { describeValue, type Mapping, type Value } from "./value.js";

export interface InputOptions {
  /** What the value `auto` of the input `integration` becomes. */
  integration?: string;
  /** On resume: the run's inputs so far. */
  stored?: Mapping;
}

export type ResolvedInputs =
  /** `given` is the part of `inputs` that was given now. */
  { inputs: Mapping; given: Mapping; ignored: string[] } | { problem: Problem; missing: string[] };

/** An input with no value and no default is left out, and reads as null. */
export function resolveInputs(workflow: Workflow, given: Mapping, options: InputOptions = {}): ResolvedInputs {
  const inputs = new Map<string, Value>();
  const missing: string[] = [];
  const faults: string[] = [];
  for (const [name, definition] of workflow.inputs) {
    const stored = options.stored?.get(name);
    const value = given.get(name) ?? stored ?? definition.default;
    if (value === undefined) {
      if (definition.required) missing.push(name);
      continue;
    }
    // A rejected gate blanks its verdict, whatever the input's type or enum, and the run must still resume.
    const kept = stored === "" && !given.has(name);
    const result = kept ? { value } : coerceInput(name, definition, value, options.integration);
    if ("value" in result) inputs.set(name, result.value);
    else faults.push(`Input "${name}" ${result.fault}`);
  }
  const ignored = [...given.keys()].filter((name) => !workflow.inputs.has(name));
  if (faults.length === 0 && missing.length === 0)
    return { inputs, given: new Map([...inputs].filter(([name]) => given.has(name))), ignored };
  const absent = missing.map((name) => `Required input "${name}" was not given.`);
  const slips = ignored.map((name) => `There is no input "${name}".${didYouMean(name, workflow.inputs.keys())}`);
  const problem = {
    code: faults.length > 0 ? "input.invalid" : "input.missing",
    message: [...faults, ...absent, ...slips].join(" "),
    next:
      faults.length > 0 ? "Give a value that fits." : `Give ${missing.map((name) => `${name}=<value>`).join(" and ")}.`,
  };
  return { problem, missing };
}

/** The value in the input's type, or the end of a sentence that says why it does not fit. */
export function coerceInput(
  name: string,
  definition: InputDefinition,
  given: Value,
  integration?: string,
): { value: Value } | { fault: string } {
  const isAuto = (value: Value): boolean => name === "integration" && value === "auto";
  const { expects, coerce } = INPUT_TYPES[definition.type];
  const value = coerce(isAuto(given) ? (integration ?? given) : given);
  if (value === undefined) return { fault: `must be ${expects}, not ${describeValue(given)}.` };
  if (!definition.enum || isAuto(value) || definition.enum.some((option) => equal(option, value))) return { value };
  const options = definition.enum.map(describeValue).join(", ");
  const hint = typeof value === "string" ? didYouMean(value, definition.enum.map(renderElement)) : "";
  return { fault: `must be one of ${options}, not ${describeValue(value)}.${hint}` };
}

const INPUT_TYPES: Record<InputDefinition["type"], { expects: string; coerce(value: Value): Value | undefined }> = {
  string: { expects: "text", coerce: (value) => (typeof value === "string" ? value : undefined) },
  number: {
    expects: "a number",
    coerce: (value) => {
      const number = typeof value === "string" ? parseNumber(value) : value;
      if (typeof number === "bigint") return number;
      if (typeof number !== "number" || !Number.isFinite(number)) return undefined;
      return Number.isInteger(number) ? BigInt(number) : number;
    },
  },
  boolean: {
    expects: "true or false (or yes, no, 1, 0)",
    coerce: (value) => {
      if (typeof value !== "string") return typeof value === "boolean" ? value : undefined;
      return /^(true|1|yes|false|0|no)$/i.test(value) ? /^[t1y]/i.test(value) : undefined;
    },
  },
};

/** `key=value`, split at the first `=` and trimmed. Undefined when there is no `=`. */
export function splitAssignment(text: string): [name: string, value: string] | undefined {
  const at = text.indexOf("=");
  return at < 0 ? undefined : [text.slice(0, at).trim(), text.slice(at + 1).trim()];
}
