import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect } from "@jest/globals";

/** Compares a text with `expected/<test file>/<name>.md` beside the running test. UPDATE_EXPECTED=1 rewrites the file. */
export function expectOutput(name: string, text: string) {
  const { testPath = "" } = expect.getState();
  const file = join(dirname(testPath), "expected", basename(testPath, ".test.ts"), `${name}.md`);
  if (process.env.UPDATE_EXPECTED === "1") {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  }
  if (!existsSync(file))
    throw new Error(`${file} is missing. Run this test with UPDATE_EXPECTED=1, and read the file.`);
  expect(text).toBe(readFileSync(file, "utf8"));
}
