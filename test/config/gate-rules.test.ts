import { expect, test } from "@jest/globals";
import { DEFAULT_CONFIG } from "../../src/config/config.js";
import { rulesFor } from "../../src/config/gate-rules.js";

const workflows = {
  outer: { gates: { "*": { role: "admin", count: 2 }, review: { starter: false } } },
  inner: { gates: { "*": { count: 3 } } },
};

test.each([
  [["outer"], { role: "admin", count: 2, starter: false }],
  [["outer", "other"], { role: "admin", count: 2 }],
  [["outer", "inner"], { role: "admin", count: 3 }],
  [["inner"], { count: 3 }],
])("the rules of the gate `review` in %j", (ids, rules) => {
  expect(rulesFor({ ...DEFAULT_CONFIG, workflows } as never, ids, "review", {})).toEqual(rules);
});
