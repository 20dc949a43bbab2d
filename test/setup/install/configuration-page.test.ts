import { readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { DEFAULT_CONFIG } from "../../../src/config/config.js";
import { configJsonSchema } from "../../../src/config/json-schema.js";
import { parseConfig } from "../../../src/config/read-config.js";

const page = readFileSync("docs/configuration.md", "utf8");
const schema: any = configJsonSchema();

function keysIn(part): string[] {
  if (typeof part !== "object" || part === null) return [];
  return [...Object.keys(part.properties ?? {}), ...Object.values(part).flatMap(keysIn)];
}

test("the page has a row for each key of the schema and no other, with its default", () => {
  const section = page.split(/^## /m).find((text) => text.startsWith("Keys")) ?? "";
  const rows = Object.fromEntries(
    [...section.matchAll(/^\| `(\w+)` \|([^|]*)\|/gm)].map(([, key, cell]) => [key, cell.trim()]),
  );
  expect(Object.keys(rows).sort()).toEqual(Object.keys(schema.properties).sort());
  for (const [key, value] of Object.entries(DEFAULT_CONFIG)) {
    if (typeof value !== "object" && value !== "") expect([key, rows[key]]).toEqual([key, `\`${value}\``]);
  }
  expect(rows.budget).toBe(
    Object.entries(DEFAULT_CONFIG.budget)
      .map(([key, value]) => `\`${key}\` ${value}`)
      .join(", "),
  );
});

test("it names every inner key, and its examples are valid", () => {
  expect(keysIn(schema).filter((key) => !page.includes(`\`${key}\``))).toEqual([]);
  const examples = [...page.matchAll(/```yaml\n(.*?)```/gs)].map(([, text]) => parseConfig(text));
  expect(examples.length).toBeGreaterThan(2);
  expect(examples.filter((parsed) => "problem" in parsed)).toEqual([]);
});
