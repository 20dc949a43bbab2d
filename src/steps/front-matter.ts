import { parseDocument } from "yaml";

export const MAX_FRONT_MATTER = 16 * 1024;
const FRONT_MATTER = /^\s*---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|$)/;
/** People leave globs and sentences with colons unquoted, which YAML forbids. */
const UNQUOTED = /^((?:fileMatchPattern|applyTo|globs|paths): +| *- +|description: +(?=.*: ))([^\s"'[|>].*)$/gm;

export interface FrontMatter {
  /** Undefined if they are not YAML, or too long. */
  keys?: Record<string, unknown>;
  body: string;
}

export function readFrontMatter(source: string): FrontMatter {
  const whole = source.replace(/\r\n?/g, "\n");
  const [head = "", matter = ""] = FRONT_MATTER.exec(whole) ?? [];
  const body = whole.slice(head.length).trim();
  if (matter.length > MAX_FRONT_MATTER) return { body };
  return {
    keys: readKeys(matter.replace(UNQUOTED, (_, key: string, value: string) => key + JSON.stringify(value.trim()))),
    body,
  };
}

function readKeys(yaml: string): Record<string, unknown> | undefined {
  const document = parseDocument(yaml, { uniqueKeys: false });
  try {
    return document.errors.length > 0 ? undefined : Object(document.toJS());
  } catch (error) {
    // An alias has no anchor, or expands too far.
    if (error instanceof ReferenceError) return undefined;
    throw error;
  }
}
