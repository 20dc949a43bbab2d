import { expect, test } from "@jest/globals";
import { DEFAULT_CONFIG } from "../../../src/config/config.js";
import { chooseAgent } from "../../../src/runtime/agents/choose.js";

const choose = (config = {}, query = {}) =>
  chooseAgent({
    config: { ...DEFAULT_CONFIG, ...config },
    workflowId: "flow",
    stepId: "qa",
    role: "reviewer",
    ...query,
  });

test.each([
  [
    "stays with the agent beside it",
    { agent: "claude", model: "opus", roles: { reviewer: { agent: "codex" } } },
    {},
    { name: "codex" },
  ],
  [
    "is inherited by the same agent",
    { agent: "claude", model: "opus" },
    { integration: " Claude " },
    { name: "claude", model: "opus" },
  ],
  [
    "alone overrides only the model",
    { agent: "codex", model: "a", roles: { reviewer: { model: "b" } } },
    {},
    { name: "codex", model: "b" },
  ],
  [
    "of a step is not given to its replacement",
    { workflows: { flow: { agent: "gemini" } } },
    { model: "opus" },
    { name: "gemini" },
  ],
  [
    "does not follow `use`",
    { agents: { kiro: { use: "codex" } } },
    { integration: "kiro", model: "k" },
    { name: "codex" },
  ],
  [
    "beside `use` is for the target",
    { agents: { "*": { use: "codex", model: "m" } } },
    {},
    { name: "codex", model: "m" },
  ],
  ["under `agents` is the default", { agents: { claude: { model: "haiku" } } }, {}, { name: "claude", model: "haiku" }],
])("a model %s", (_, config, query, choice) => {
  expect(choose(config, query)).toEqual({ ...choice, modelKey: expect.any(String) });
});

test.each([
  [{}, {}, "model"],
  [{ model: "a", roles: { reviewer: { effort: "low" } } }, {}, "model"],
  [{ model: "a", roles: { reviewer: { agent: "codex" } } }, {}, "roles.reviewer.model"],
  [{ model: "a", workflows: { flow: { model: "b" } } }, {}, "workflows.flow.model"],
  [{}, { model: "a" }, "workflows.flow.steps.qa.model"],
  [{}, { integration: "codex" }, "workflows.flow.steps.qa.model"],
  [{}, { projectIntegration: "codex" }, "model"],
  [{ agents: { claude: { model: "a" } } }, {}, "agents.claude.model"],
  [{ model: "a", agents: { "*": { use: "codex" } } }, {}, "agents.*.model"],
])("with %j and %j, setting %s changes the model", (config, query, key) => {
  const changed = structuredClone(config);
  let section = changed;
  for (const part of key.split(".").slice(0, -1)) section = section[part] ??= {};
  section.model = "new";

  expect(choose(config, query).modelKey).toBe(key);
  expect(choose(changed, query)).toMatchObject({ name: choose(config, query).name, model: "new" });
});

test.each([
  [{ effort: "low", roles: { reviewer: { model: "a" } } }, "low"],
  [{ effort: "low", roles: { reviewer: { effort: "max" } } }, "max"],
  [{ effort: "low", roles: { reviewer: { agent: "gemini" } } }, undefined],
  [{ agents: { claude: { effort: "high" } } }, "high"],
])("the effort of %j is %s", (config, effort) => {
  expect(choose(config).effort).toBe(effort);
});

test.each([
  [{ agent: "gemini", effort: "low" }, "Gemini CLI has no setting for effort."],
  [{ effort: "minimal" }, 'Claude Code has no effort called "minimal".'],
])("refuses the effort of %j", (config, message) => {
  expect(() => choose(config)).toThrow(message);
});

test("a name can lead to a command agent", () => {
  const agents = { "*": { use: "mine" }, Mine: { command: ["run", "it"], api: "codex" } };

  expect(choose({ agents })).toMatchObject({ name: "mine", command: ["run", "it"], api: "codex" });
});

test.each([
  [{ agent: "kiro-cli" }, /no agent called "kiro-cli"/],
  [{ agent: "constructor" }, /no agent called "constructor"/],
  [{ agent: "a", agents: { a: { use: "b" }, b: { use: "a" } } }, /circle/],
  [{ agent: "a", agents: { a: { command: ["x"], api: "b" } } }, /api: b/],
])("refuses %j", (config, message) => {
  const problem = {
    code: "agent.unknown",
    message: expect.stringMatching(message),
    next: expect.stringContaining("`agents:`"),
  };

  expect(() => choose(config)).toThrow(expect.objectContaining({ problem }));
});
