import { type Document, isAlias, isMap, isNode, isScalar, isSeq, type Node, visit } from "yaml";
import type * as z from "zod/mini";
import type { Problem } from "../problem.js";
import { Findings, MAX_FINDINGS, type SourceFile, sourceFile } from "../workflow/diagnostics.js";
import { didYouMean, unquoteHint } from "../workflow/suggest.js";
import { describeValue, fromPlain, type Json } from "../workflow/value.js";
import { parseYamlDocument } from "../workflow/yaml-document.js";
import { CONFIG_PATH, type Config, DEFAULT_CONFIG } from "./config.js";
import { configSchema } from "./config-schema.js";

/** About 10,000 lines. The App reads this file on its only thread. */
const MAX_LENGTH = 256 * 1024;
/** These bound what nested aliases may expand to. */
const MAX_ALIASES = 1000;
const MAX_ALIASED_LENGTH = 1024 * 1024;
const TOO_MANY_ALIASES = `Aliases expand beyond the limit of ${MAX_ALIASES} uses, or of ${MAX_ALIASED_LENGTH >> 20} MiB.`;

/** Left empty, these must not quietly mean "anyone". YAML reads `users: #ann` as empty. */
const RESTRICTIONS = ["users", "teams", "role"];

export function parseConfig(text: string | undefined): { config: Config } | { problem: Problem } {
  if (text === undefined) return { config: DEFAULT_CONFIG };
  const findings = new Findings();
  const config = readConfig(sourceFile(CONFIG_PATH, text), findings);
  return config ? { config } : { problem: findings.refusal("config.invalid", CONFIG_PATH).problem };
}

function readConfig(file: SourceFile, findings: Findings): Config | undefined {
  if (file.text.length > MAX_LENGTH)
    return findings.error({ file, offset: 0 }, `The file is over the limit of ${MAX_LENGTH >> 10} KiB.`);
  // The library's own check for repeated keys takes quadratic time.
  const options = { version: "1.2", merge: true, logLevel: "error", uniqueKeys: false } as const;
  const document = parseYamlDocument(file, options, findings);
  const data = document && dataOf(document, file, findings);
  if (!document || data === undefined) return undefined;
  const { data: given, error } = configSchema.safeParse(data, { reportInput: true });
  const faults = error?.issues.slice(0, MAX_FINDINGS).flatMap((issue) => faultsIn(issue, [])) ?? [];
  for (const fault of faults.slice(0, MAX_FINDINGS)) {
    findings.error({ file, offset: offsetOf(document, fault) }, fault.message);
  }
  if (!given) return undefined;
  const { network, budget, limits, secrets } = DEFAULT_CONFIG;
  const config = {
    ...DEFAULT_CONFIG,
    ...given,
    network: { ...network, ...given.network },
    budget: { ...budget, ...given.budget },
    limits: { ...limits, ...given.limits },
    secrets: { ...secrets, ...given.secrets },
  };
  const repeated = findRepeatedVariables(config).slice(0, MAX_FINDINGS);
  for (const fault of repeated) findings.error({ file, offset: offsetOf(document, fault) }, fault.message);
  if (repeated.length > 0) return undefined;
  restoreTypedValues(config, document);
  return config;
}

/** A variable has one source. Above all, a set-up secret must not reach other steps under a second key. */
function findRepeatedVariables({ env, packages, pass_env, secrets }: Config): Fault[] {
  const plain = [env, ...Object.values(packages).map((one) => one.env ?? {})].flatMap(Object.keys);
  const sources = new Map(plain.map((name) => [name, "env"]));
  const lists = { pass_env, "secrets.test": secrets.test, "secrets.setup": secrets.setup };
  return Object.entries(lists).flatMap(([source, names]) =>
    names.flatMap((name, index) => {
      const first = sources.get(name) ?? source;
      sources.set(name, first);
      if (first === source) return [];
      const message = `${name} is under both "${first}" and "${source}". Keep one: set-up gets it either way.`;
      return [{ path: [...source.split("."), index], message }];
    }),
  );
}

/** YAML reads `3.10` as 3.1 and `0022` as 22, but a variable holds the text that was typed. */
function restoreTypedValues(config: Config, document: Document.Parsed): void {
  if (Object.keys(config.env).length === 0 && !Object.values(config.packages).some(({ env }) => env)) return;
  visit(document, {
    Scalar: (role, node) => {
      if (role !== "key" && ["number", "boolean"].includes(typeof node.value)) node.value = node.source;
    },
  });
  const typed: Partial<Config> = document.toJS({ maxAliasCount: MAX_ALIASES });
  config.env = typed.env ?? {};
  for (const [name, one] of Object.entries(config.packages)) if (one.env) one.env = typed.packages?.[name]?.env;
}

/** A key with nothing after it, as is left when its lines are commented out, counts as absent. */
function dataOf(document: Document.Parsed, file: SourceFile, findings: Findings): unknown {
  checkAliases(document, file, findings);
  visit(document, {
    Map: (_, map) => {
      const seen = new Set<unknown>();
      for (const { key } of map.items) {
        if (!isScalar(key)) continue;
        const at = { file, offset: key.range?.[0] ?? 0 };
        if (seen.has(key.value)) findings.error(at, "Invalid YAML: Map keys must be unique.");
        seen.add(key.value);
      }
      map.items = map.items.filter(({ key, value }) => {
        const empty = value === null || (isScalar(value) && value.value === null);
        return !empty || RESTRICTIONS.includes(String(key));
      });
    },
  });
  if (findings.errors.length > 0) return undefined;
  try {
    return document.toJS({ maxAliasCount: MAX_ALIASES }) ?? {};
  } catch (error) {
    return findings.error(
      { file, offset: 0 },
      error instanceof ReferenceError ? TOO_MANY_ALIASES : `${(error as Error).message}.`,
    );
  }
}

function checkAliases(document: Document.Parsed, file: SourceFile, findings: Findings): void {
  const anchors = new Map<string, Node>();
  /** What the aliases inside each node add to it, in characters. */
  const added = new Map<unknown, number>();
  let uses = 0;
  visit(document, {
    Value: (_, node) => {
      const isEmpty = isScalar(node) && node.value === null;
      // An empty value is dropped, and its anchor with it.
      if (node.anchor && !isEmpty) anchors.set(node.anchor, node);
    },
    Alias: (_, alias, ancestors) => {
      const at = { file, offset: alias.range?.[0] ?? 0 };
      const target = anchors.get(alias.source);
      if (!target || ancestors.includes(target))
        return findings.error(
          at,
          `No anchor &${alias.source} is complete before this alias. Quote text that starts with "*".`,
        );
      const [start = 0, end = 0] = target.range ?? [];
      const length = end - start + (added.get(target) ?? 0);
      for (const ancestor of ancestors) added.set(ancestor, (added.get(ancestor) ?? 0) + length);
      if (++uses <= MAX_ALIASES && (added.get(document) ?? 0) <= MAX_ALIASED_LENGTH) return undefined;
      findings.error(at, TOO_MANY_ALIASES);
      return visit.BREAK;
    },
  });
}

interface Fault {
  path: PropertyKey[];
  message: string;
  atKey?: boolean;
}

function faultsIn(issue: z.core.$ZodIssue, outer: PropertyKey[]): Fault[] {
  const path = [...outer, ...issue.path];
  const name = (at: PropertyKey[]): string => (at.length > 0 ? `"${at.join(".")}"` : "The file");
  if (issue.code === "unrecognized_keys") {
    const known = issue.message.split(" ");
    return issue.keys.slice(0, MAX_FINDINGS).map((key) => {
      const hint = didYouMean(key, known) || ` The keys are ${known.join(", ")}.`;
      return { path: [...path, key], atKey: true, message: `${name([...path, key])} is not a known key.${hint}` };
    });
  }
  if (issue.code === "invalid_key") {
    const message = `Each key of ${name(path.slice(0, -1))} must be ${issue.issues[0]?.message}, not "${String(path.at(-1))}".`;
    return [{ path, atKey: true, message }];
  }
  if (issue.code === "invalid_union") {
    const inItems = issue.errors.flat().filter((inner) => inner.path.length > 0);
    return (inItems.length > 0 ? inItems : (issue.errors[0] ?? [])).flatMap((inner) => faultsIn(inner, path));
  }
  if (issue.input === undefined) return [{ path, message: `${name(path)} is missing.` }];
  const given = describeValue(fromPlain(issue.input as Json));
  const hint = issue.code === "invalid_type" && issue.expected === "number" ? unquoteHint(issue.input) : "";
  return [{ path, message: `${name(path)} must be ${issue.message}, not ${given}.${hint}` }];
}

/** The place of the deepest node on the path that the file has. */
function offsetOf(document: Document.Parsed, { path, atKey }: Fault): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const [index, step] of path.entries()) {
    if (isAlias(node)) node = node.resolve(document);
    const pair = isMap(node) ? node.items.find(({ key }) => String(key) === step) : undefined;
    node = isSeq(node) ? node.items[Number(step)] : atKey && index === path.length - 1 ? pair?.key : pair?.value;
    if (isNode(node)) offset = node.range?.[0] ?? offset;
  }
  return offset;
}
