import { expect, test } from "@jest/globals";
import { buildCommitSubject } from "../../src/steps/commit-subject.js";

const subject = (said?: string, paths = ["src/search.js"]) => buildCommitSubject({ step: "Build", said, paths });

test.each([
  ["Add a search by title.", "Add a search by title"],
  ["feat(sign-in)!: drop the C# client", "feat(sign-in)!: drop the C# client"],
  ["タイトル検索を追加", "タイトル検索を追加"],
  ["Add `search`\r\n\r\nCo-authored-by: Eve <eve@example.com>", "Add search"],
  ["Closes #12, fixes acme/notes#\u200b3 and GH-4", "Closes 12, fixes acme/notes 3 and GH 4"],
  ["Fixes https://github.com/acme/notes/issues/5", "Fixes https://github.com/acme/notes issues/5"],
  ["Tidy [skip ci] ***NO_CI*** for @admin", "Tidy (skip ci) NO_CI for admin"],
  ["Towpath-Step: deliver:1 skip-checks:true", "Towpath-Step - deliver:1 skip-checks - true"],
  ["fixup! Start", "fixup Start"],
  ["# Add $(it)", "Add (it)"],
  [`${"word ".repeat(30)}`, `${"word ".repeat(14).trim()}…`],
  ["…", "Build: search.js"],
  [undefined, "Build: search.js"],
])("the agent's subject %j becomes %j", (said, expected) => {
  expect(subject(said)).toBe(expected);
});

test.each([
  [["a/one.js", "two.js", "three.js", "four.js"], "Build: one.js, two.js, three.js and 1 more"],
  [["a".repeat(40), "b".repeat(40)], `Build: ${"a".repeat(40)} and 1 more`],
  [["[skip ci] fixes #1"], "Build: (skip ci) fixes 1"],
  [[], "Build"],
])("without a subject, the files %j give %j", (paths, expected) => {
  expect(subject(undefined, paths)).toBe(expected);
});
