import { positionOf } from "../diagnostics.js";
import { MAX_FILE_BYTES } from "../project-files.js";
import { isList, isMapping, type Mapping, sizeOf, type Value } from "../value.js";
import { readYamlMapping } from "../yaml.js";
import { openBeside } from "./prompt-file.js";
import type { Site } from "./reading.js";

/** Any other `$ref` is JSON Schema's own: a place in the schema, or an address. */
const FILE_REFERENCE = /^[^:#]+\.(json|ya?ml)$/;
const MAX_DEPTH = 8;

/** Puts each file that a schema names with `$ref` in its place, so that the stored document needs no other file. */
export function inlineSchemaFiles(schema: Mapping, site: Site): Mapping {
  let bytes = 0;
  const inline = (value: Value, open: readonly string[]): Value => {
    if (isList(value)) return value.map((item) => inline(item, open));
    if (!isMapping(value)) return value;
    const own = new Map([...value].map(([key, item]) => [key, inline(item, open)]));
    const name = value.get("$ref");
    if (typeof name !== "string" || !FILE_REFERENCE.test(name) || bytes > MAX_FILE_BYTES) return own;

    const at = positionOf(value, "$ref");
    const file = openBeside(at.file, name);
    if (typeof file === "string") return site.error(`has a "$ref" that ${file}`, at) ?? own;
    const refuse = (reason: string): Value => site.error(`has a "$ref" to "${name}", which ${reason}`, at) ?? own;
    if (open.includes(file.name)) return refuse("includes itself. Remove one of the references.");
    if (open.length >= MAX_DEPTH) return refuse(`is nested beyond the limit of ${MAX_DEPTH} files.`);
    const included = readYamlMapping(file, "a JSON Schema's keys", site.reading.findings);
    if (!included) return own;
    bytes += sizeOf(included);
    if (bytes > MAX_FILE_BYTES) return refuse(`takes the schema over the limit of ${MAX_FILE_BYTES / 1024 ** 2} MiB.`);
    own.delete("$ref");
    return new Map([...(inline(included, [...open, file.name]) as Mapping), ...own]);
  };
  return inline(schema, []) as Mapping;
}
