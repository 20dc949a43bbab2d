import { expect, test } from "@jest/globals";
import { resolveInputs, splitAssignment } from "../../src/workflow/inputs.js";
import { mapping } from "../../src/workflow/value.js";
import { loadText, workflowText } from "./fixtures.js";

const more = `inputs:
  spec: {required: true}
  n: {type: number, enum: [1, 2.5, 1000, 9007199254740993]}
  ok: {type: boolean, default: "no"}
  integration: {default: auto, enum: [claude, codex]}
`;
const { root } = loadText(workflowText(["{id: a, command: c}"], { more })).bundle;
const resolve = (given, options?): any => resolveInputs(root, mapping(given), options);

test.each([
  ["n", "1.0", 1n],
  ["n", "1e3", 1000n],
  ["n", "2.5", 2.5],
  ["n", "9007199254740993", 9007199254740993n],
  ["ok", "YES", true],
  ["ok", "0", false],
])("%s=%s takes its declared type", (name, text, value) => {
  expect(resolve({ spec: "", [name]: text }).inputs.get(name)).toBe(value);
});

test.each([
  ["n", ""],
  ["n", "0x1"],
  ["n", "inf"],
  ["n", "3"],
  ["ok", "on"],
  ["integration", "Claude"],
])("%s=%s is refused", (name, text) => {
  expect(resolve({ spec: "", [name]: text }).problem).toMatchObject({
    code: "input.invalid",
    message: expect.stringContaining(`"${name}"`),
  });
});

test("a missing input is named, with the slip that may explain it", () => {
  const { problem, missing } = resolve({ sepc: "x" });
  expect(missing).toEqual(["spec"]);
  expect(problem.message).toContain('Did you mean "spec"?');
});

test("auto becomes the project's agent, or stays and is exempt from the enum", () => {
  expect(resolve({ spec: "" }, { integration: "codex" }).inputs.get("integration")).toBe("codex");
  expect(resolve({ spec: "" }).inputs.get("integration")).toBe("auto");
});

test("on resume, new values go over the stored ones", () => {
  const { inputs, ignored } = resolve({ n: "1", other: "x" }, { stored: mapping({ spec: "kept", n: 2.5, ok: true }) });
  expect([[...inputs.values()], ignored]).toEqual([["kept", 1n, true, "auto"], ["other"]]);
});

test("an assignment splits at its first equals sign", () => {
  expect([splitAssignment(" a = b=c "), splitAssignment("a")]).toEqual([["a", "b=c"], undefined]);
});
