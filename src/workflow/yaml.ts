import { isAlias, isMap, isScalar, type ParsedNode, type Scalar, type YAMLMap, type YAMLSeq } from "yaml";
import { type Findings, type Origin, origins, type SourceFile } from "./diagnostics.js";
import { renderElement } from "./render.js";
import { isList, isMapping, MAX_NESTING, type Mapping, type Value } from "./value.js";
import { parseYamlDocument, TOO_DEEP } from "./yaml-document.js";
import { plainScalar, taggedScalar } from "./yaml-scalars.js";

/** What aliases may add to a file, in characters; every value counts for at least `VALUE_SIZE`. */
const MAX_ALIASED_SIZE = 8 * 1024 * 1024;
const VALUE_SIZE = 16;

const STANDARD_TAG = "tag:yaml.org,2002:";

/** YAML 1.1 as PyYAML reads it. Undefined, with the reasons in `findings`, when the file cannot be read. */
export function readYaml(file: SourceFile, findings: Findings): Value | undefined {
  const options = { version: "1.1", schema: "failsafe", merge: false, uniqueKeys: false } as const;
  const document = parseYamlDocument(file, options, findings);
  if (!document) return undefined;
  const reader = new Reader(file, findings);
  const value = reader.read(document.contents, 0);
  return reader.failed ? undefined : value;
}

/** A file that must hold one mapping. `shape` says what belongs in it. */
export function readYamlMapping(file: SourceFile, shape: string, findings: Findings): Mapping | undefined {
  const value = readYaml(file, findings);
  if (value === undefined || isMapping(value)) return value;
  return findings.error({ file, offset: 0 }, `The file must be a YAML mapping with ${shape}.`);
}

interface Anchored {
  value: Value;
  size: number;
  height: number;
}

/** An alias shares its anchor's value, so a bomb is weighed without being built. */
class Reader {
  failed = false;
  private readonly anchors = new Map<string, Anchored>();
  private size = 0;
  private aliased = 0;
  private deepest = 0;

  constructor(
    private readonly file: SourceFile,
    private readonly findings: Findings,
  ) {}

  read(node: ParsedNode | null, depth: number): Value {
    if (node === null) return null;
    if (isAlias(node)) return this.alias(node, node.source, depth);
    const { size, deepest } = this;
    this.size += VALUE_SIZE;
    this.deepest = depth;
    const value = isScalar(node) ? this.scalar(node) : this.collection(node, depth + 1);
    if (node.anchor) this.anchors.set(node.anchor, { value, size: this.size - size, height: this.deepest - depth });
    this.deepest = Math.max(deepest, this.deepest);
    return value;
  }

  private refuse(node: ParsedNode, message: string): null {
    this.failed = true;
    this.findings.error({ file: this.file, offset: node.range[0] }, message);
    return null;
  }

  private alias(node: ParsedNode, name: string, depth: number): Value {
    if (this.aliased > MAX_ALIASED_SIZE) return null;
    const anchored = this.anchors.get(name);
    if (!anchored)
      return this.refuse(node, `No anchor &${name} is complete before this alias. Quote text that starts with "*".`);
    this.size += anchored.size;
    this.aliased += anchored.size;
    this.deepest = Math.max(this.deepest, depth + anchored.height);
    if (depth + anchored.height > MAX_NESTING) return this.refuse(node, TOO_DEEP);
    if (this.aliased <= MAX_ALIASED_SIZE) return anchored.value;
    return this.refuse(node, `Aliases expand to more than the limit of ${MAX_ALIASED_SIZE >> 20} MiB.`);
  }

  private scalar(node: Scalar.Parsed): Value {
    const { source, tag, type } = node;
    this.size += source.length;
    // PyYAML adds no line break to a block that the file ends in without one.
    if (
      type?.startsWith("BLOCK") &&
      node.range[1] === this.file.text.length &&
      /\S[ \t]*$/.test(this.file.text.slice(-80))
    ) {
      return source.replace(/\n$/, "");
    }
    if (!tag || tag === "!") return type === "PLAIN" ? plainScalar(source) : source;
    const value = taggedScalar(tag.replace(STANDARD_TAG, ""), source);
    return value === undefined ? this.badTag(node) : value;
  }

  private badTag(node: ParsedNode): null {
    const tag = node.tag?.replace(STANDARD_TAG, "!!");
    return this.refuse(node, `The tag ${tag} cannot be used here. Remove it, or quote text that starts with "!".`);
  }

  private collection(node: YAMLMap.Parsed | YAMLSeq.Parsed, depth: number): Value {
    if (node.tag && node.tag !== `${STANDARD_TAG}${isMap(node) ? "map" : "seq"}`) return this.badTag(node);
    const origin: Origin = { file: this.file, offset: node.range[0], entries: [] };
    const value = isMap(node) ? this.mapping(node, origin, depth) : this.list(node, origin, depth);
    origins.set(value, origin);
    return value;
  }

  private list(node: YAMLSeq.Parsed, { entries }: Origin, depth: number): Value[] {
    return node.items.map((item, index) => {
      entries.push(index, item.range[0], item.range[0]);
      return this.read(item, depth);
    });
  }

  private mapping(node: YAMLMap.Parsed, origin: Origin, depth: number): Mapping {
    const own = new Map<string, Value>();
    const merged: Mapping[] = [];
    for (const { key, value } of node.items) {
      if (isScalar(key) && key.type === "PLAIN" && key.source === "<<") {
        const source = this.read(value, depth);
        const sources = isList(source) ? source.toReversed() : [source];
        if (sources.every(isMapping)) merged.push(...sources);
        else if (!this.failed) this.refuse(key, '"<<" merges a mapping or a list of mappings.');
        continue;
      }
      const name = this.read(key, depth);
      if (isList(name) || isMapping(name))
        this.refuse(node, 'A key cannot be a list or a mapping. Quote a value that starts with "{{".');
      const text = this.failed ? "" : renderElement(name);
      own.set(text, this.read(value, depth));
      origin.entries.push(text, key.range[0], (value ?? key).range[0]);
    }
    if (merged.length === 0) return own;
    const inherited = merged.flatMap((source) => origins.get(source)?.entries ?? []);
    origin.entries = [...inherited, ...origin.entries];
    return new Map([...merged.flatMap((source) => [...source]), ...own]);
  }
}
