import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { filesUnder } from "./files.js";

test("every expected-output file is named by its test file", () => {
  const files = filesUnder("test", ".md").filter((file) => file.includes("/expected/"));
  const unused = files.filter((file) => {
    const [, folder, testName, name] = /^(.*)\/expected\/(.*)\/(.*?)(?:\.app)?\.md$/.exec(file);
    const testFile = `${folder}/${testName}.test.ts`;
    return !existsSync(testFile) || !new RegExp(`"${name}"|^  ${name}:`, "m").test(readFileSync(testFile, "utf8"));
  });
  expect(files).not.toEqual([]);
  expect(unused).toEqual([]);
});
