import { printParseErrorCode, visit } from "jsonc-parser";
import { ProblemError } from "../problem.js";
import { parseNumber } from "./numbers.js";
import { renderLiteral } from "./render.js";
import { isList, isMapping, MAX_NESTING, type Value } from "./value.js";

/** Strict JSON, keeping what `JSON.parse` loses: key order, integer versus float, and every digit. */
export function parseJson(text: string): Value {
  const top: Value[] = [];
  const open: (Value[] | Map<string, Value>)[] = [top];
  let key = "";
  const add = (value: Value): void => {
    const parent = open.at(-1);
    if (parent instanceof Map) parent.set(key, value);
    else parent?.push(value);
  };
  const begin = (container: Value[] | Map<string, Value>): void => {
    if (open.length > MAX_NESTING) refuse(`it is nested more than ${MAX_NESTING} levels deep`);
    add(container);
    open.push(container);
  };
  visit(
    text,
    {
      onObjectBegin: () => begin(new Map()),
      onArrayBegin: () => begin([]),
      onObjectEnd: () => open.pop(),
      onArrayEnd: () => open.pop(),
      onObjectProperty: (name) => {
        key = name;
      },
      onLiteralValue: (value, offset, length) => {
        if (typeof value !== "number") add(value);
        else add(parseNumber(text.slice(offset, offset + length)) ?? refuse("a number is too large"));
      },
      onError: (code, _offset, _length, line, column) => {
        const fault = printParseErrorCode(code).replace(/\B[A-Z]/g, " $&");
        refuse(`${fault.toLowerCase()} at line ${line + 1}, column ${column + 1}`);
      },
    },
    { disallowComments: true },
  );
  return top[0] ?? null;
}

function refuse(reason: string): never {
  const message = `The text is not valid JSON: ${reason}.`;
  throw new ProblemError({ code: "json.invalid", message, next: "Give one JSON value and nothing else." });
}

/** Laid out as `JSON.stringify` would. */
export function stringifyJson(value: Value, indent = 0): string {
  const step = " ".repeat(indent);
  return write(value, { comma: ",", colon: indent ? ": " : ":", step }, indent ? "\n" : "");
}

/** As Spec Kit's `to_json` writes it: on one line, with sorted keys. */
export function canonicalJson(value: Value, order: (a: string, b: string) => number): string {
  return write(value, { comma: ", ", colon: ": ", step: "", order }, "");
}

interface Layout {
  comma: string;
  colon: string;
  step: string;
  order?: (a: string, b: string) => number;
}

function write(value: Value, layout: Layout, margin: string): string {
  if (typeof value === "bigint") return String(value);
  if (typeof value === "number" && Number.isFinite(value)) return renderLiteral(value);
  if (!isList(value) && !isMapping(value)) return JSON.stringify(value);
  const { comma, colon, step, order } = layout;
  const inner = margin + step;
  const enclose = (open: string, items: string[], close: string): string =>
    items.length === 0 ? open + close : open + inner + items.join(comma + inner) + margin + close;
  const item = (element: Value): string => write(element, layout, inner);
  if (isList(value)) return enclose("[", value.map(item), "]");
  const entries = order ? [...value].sort(([a], [b]) => order(a, b)) : [...value];
  const members = entries.map(([key, element]) => JSON.stringify(key) + colon + item(element));
  return enclose("{", members, "}");
}
