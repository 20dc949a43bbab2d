import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "@jest/globals";
import fc from "fast-check";
import { StateFile } from "../../src/cli/local-runs/state-file.js";

const folder = mkdtempSync(join(tmpdir(), "towpath-state-"));
afterAll(() => rmSync(folder, { recursive: true }));

test("after every update in place, the file is the JSON of the latest results, each key once", () => {
  const text = fc.string({ unit: "grapheme" });
  const results = fc.uniqueArray(fc.tuple(fc.constantFrom("a", "b", "é", 'c"', "d"), text), {
    selector: ([key]) => key,
  });
  fc.assert(
    fc.property(fc.array(fc.tuple(results, text), { minLength: 1 }), (updates) => {
      const path = join(folder, "state.json");
      const file = new StateFile(path);
      const expected = {};
      for (const [given, status] of updates) {
        const encoded = given.map(([key, value]): [string, string] => [key, JSON.stringify({ value })]);
        if (file.isIntact()) file.update(encoded, { status });
        else file.rewrite(encoded, { status });
        for (const [key, value] of given) expected[key] = { value };
        const stored = readFileSync(path, "utf8");
        expect(JSON.parse(stored)).toEqual({ step_results: expected, status });
        expect(stored.match(/^ {4}"/gm) ?? []).toHaveLength(Object.keys(expected).length);
      }
    }),
    { seed: 7, numRuns: 100 },
  );
});
