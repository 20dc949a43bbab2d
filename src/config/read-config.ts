import { type Document, isAlias, isMap, isNode, isScalar, isSeq, visit } from "yaml";
import type * as z from "zod/mini";
import type { Problem } from "../problem.js";
import { Findings, type SourceFile, sourceFile } from "../workflow/diagnostics.js";
import { didYouMean, unquoteHint } from "../workflow/suggest.js";
import { describeValue, fromPlain, type Json } from "../workflow/value.js";
import { parseYamlDocument } from "../workflow/yaml-document.js";
import { CONFIG_PATH, type Config, DEFAULT_CONFIG } from "./config.js";
import { configSchema } from "./config-schema.js";

/** Bounds what nested aliases may expand to. */
const MAX_ALIASES = 1000;

/** Left empty, these must not quietly mean "anyone". YAML reads `users: #ann` as empty. */
const RESTRICTIONS = ["users", "teams", "role"];

export function parseConfig(text: string | undefined): { config: Config } | { problem: Problem } {
  if (text === undefined) return { config: DEFAULT_CONFIG };
  const findings = new Findings();
  const config = readConfig(sourceFile(CONFIG_PATH, text), findings);
  return config ? { config } : { problem: findings.refusal("config.invalid", CONFIG_PATH).problem };
}

function readConfig(file: SourceFile, findings: Findings): Config | undefined {
  const document = parseYamlDocument(file, { version: "1.2", merge: true, logLevel: "error" }, findings);
  const data = document && dataOf(document, file, findings);
  if (!document || data === undefined) return undefined;
  const { data: given, error } = configSchema.safeParse(data, { reportInput: true });
  for (const fault of error?.issues.flatMap((issue) => faultsIn(issue, [])) ?? []) {
    findings.error({ file, offset: offsetOf(document, fault) }, fault.message);
  }
  if (!given) return undefined;
  const { network, budget } = DEFAULT_CONFIG;
  return {
    ...DEFAULT_CONFIG,
    ...given,
    network: { ...network, ...given.network },
    budget: { ...budget, ...given.budget },
  };
}

/** A key with nothing after it, as is left when its lines are commented out, counts as absent. */
function dataOf(document: Document.Parsed, file: SourceFile, findings: Findings): unknown {
  visit(document, {
    Pair: (_, { key, value }) => {
      const empty = value === null || (isScalar(value) && value.value === null);
      return empty && !RESTRICTIONS.includes(String(key)) ? visit.REMOVE : undefined;
    },
    Alias: (_, alias, ancestors) => {
      const target = alias.resolve(document);
      if (target && !ancestors.includes(target)) return;
      const message = `No anchor &${alias.source} is complete before this alias. Quote text that starts with "*".`;
      findings.error({ file, offset: alias.range?.[0] ?? 0 }, message);
    },
  });
  if (findings.errors.length > 0) return undefined;
  try {
    return document.toJS({ maxAliasCount: MAX_ALIASES }) ?? {};
  } catch (error) {
    const tooMany = `Aliases expand beyond the limit of ${MAX_ALIASES} uses.`;
    return findings.error(
      { file, offset: 0 },
      error instanceof ReferenceError ? tooMany : `${(error as Error).message}.`,
    );
  }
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
    return issue.keys.map((key) => {
      const hint = didYouMean(key, known) || ` The keys are ${known.join(", ")}.`;
      return { path: [...path, key], atKey: true, message: `${name([...path, key])} is not a known key.${hint}` };
    });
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
