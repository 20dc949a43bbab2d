import { expect, test } from "@jest/globals";
import { parseComment } from "../../../src/github/commands/syntax/parse-comment.js";
import { choices } from "../../../src/github/render/choices.js";

const offered = (options, { failing = false, prefixed = false } = {}) =>
  choices({ url: "", prefixed }, { options, onReject: "abort" }, [], failing).map((line) => /`(.*?)`/.exec(line)[1]);

test("an option is offered as its own command, unless that would mean something else", () => {
  const options = ["approve", "Parallel", "ship it", "cancel", "towpath", "v2", "reject"];
  expect(offered(options)).toEqual([
    "/approve",
    "/parallel",
    "/choose ship it",
    "/choose cancel",
    "/choose towpath",
    "/choose v2",
    "/reject",
  ]);
  const words = options.map((option) => option.toLowerCase());
  for (const prefixed of [false, true]) {
    const names = offered(options, { prefixed }).map((text) => parseComment(text, prefixed, words)?.name);
    expect(names).toEqual(["approve", "own", "choose", "choose", "choose", "choose", "reject"]);
  }
});

test("while a check fails, nothing that would be refused is offered", () => {
  expect(offered(["approve", "parallel", "reject"], { failing: true })).toEqual(["/retry", "/reject"]);
});
