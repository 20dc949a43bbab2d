import { expect, test } from "@jest/globals";
import { readChoiceWords } from "../../../src/methods/judge/choice-words.js";

test.each([
  ["I tried it.", ["1.1", "1.2"], "needs the criteria (of 1.1, 1.2)"],
  ["1.1", ["1.1"], "and a reason"],
  ["1.2 I tried it.", ["1.1"], "1.2 is not one of"],
  ["I tried it.", ["1.1"], undefined],
  ["1.2 I tried it.", ["1.1", "1.2"], undefined],
])("`waive %s` with %j open", (text, ids, fault) => {
  const open = ids.map((id) => ({ id }));
  const expected = fault ? { fault: expect.stringContaining(fault) } : { reason: "I tried it." };
  expect(readChoiceWords("waive", text, open)).toMatchObject(expected);
});
