import { readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { describe, expect, test } from "@jest/globals";
import { CLI } from "../cli/project.js";
import { difference, play } from "./play.mjs";

// `compatible` holds what Spec Kit 1.0.2 did. `stricter` holds model-labelled answers where it is wrong or unsafe.
describe.each(["compatible", "stricter"])("%s", (suite) => {
  const folder = resolve("test/conformance", suite);
  test.concurrent.each(readdirSync(folder))("%s", async (name) => {
    const testCase = JSON.parse(readFileSync(resolve(folder, name), "utf8"));
    expect(difference(testCase, await play(testCase, [process.execPath, CLI]))).toBeUndefined();
  });
});
