import { expect, test } from "@jest/globals";
import { findMentionedSpecs } from "../../../src/methods/specs/find-specs.js";

const FOLDERS = [".kiro/specs/search", ".kiro/specs/search-box", "web/.kiro/specs/search-box", "specs/002-tags"];
const PLACES = FOLDERS.map((folder) => ({ folder, feature: folder.split("/").at(-1), project: ".", file: "" }));

test.each([
  ["Build the spec in .kiro/specs/search.", [0]],
  ["See https://github.com/acme/notes/blob/main/.kiro/specs/search/tasks.md", [0]],
  ["Build .KIRO\\specs\\Search\r\n", [0]],
  ["Build the search spec", [0]],
  ["Please do `search` next", [0]],
  ["Search\n\nAll of it.", [0]],
  ["Make search faster", []],
  ["Build .kiro/specs/search-box", [1]],
  ["Build web/.kiro/specs/search-box", [2]],
  ["Build search-box", [1, 2]],
  ["Finish 002-tags", [3]],
  ["Do specs/002-tags after .kiro/specs/search", [0, 3]],
])("the specs that %j names", (request, expected) => {
  expect(findMentionedSpecs(PLACES, request).map(({ folder }) => FOLDERS.indexOf(folder))).toEqual(expected);
});
