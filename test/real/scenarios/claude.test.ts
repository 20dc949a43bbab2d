import { dirname } from "node:path";
import { expect, test } from "@jest/globals";
import { ISSUE, servePlayground } from "../../playground/served.js";
import { started } from "../../scenarios/scene.js";
import { startModelServer, tagged } from "../model-server.js";
import { jobPath, TOOL_CACHE } from "../tools.js";

const FEATURE = "specs/001-search-notes-by-title";
const SEARCH = "export const search = (notes, text) => notes.filter((note) => note.title.includes(text));\n";
const TEST = `import assert from "node:assert";\nimport { search } from "../src/search.js";\nassert.equal(search([{ title: "rope" }], "rop").length, 1);\n`;

test("the real Claude Code, in the sandbox, takes an issue to a green roll-up through real tool calls", async () => {
  const model = await startModelServer("claude");
  model.play(
    { write: `${FEATURE}/spec.md`, content: "# Search\n\n1. It finds notes.\n" },
    { say: "The spec says MARMALADE." },
  );
  const story = await started({
    installedAction: true,
    agent: "claude",
    files: { "CLAUDE.md": "Always rhyme.", ".gitignore": "made-by-setup\n" },
    config: { setup: "echo yes > made-by-setup", test: "test -f made-by-setup && node --test" },
    secrets: { ANTHROPIC_API_KEY: model.key, TOWPATH_SESSION_KEY: "a made-up session key" },
    runnerEnv: { PATH: jobPath(), RUNNER_TOOL_CACHE: TOOL_CACHE, ...model.urls },
  });
  expect(await story.file(`${FEATURE}/spec.md`)).toBe("# Search\n\n1. It finds notes.");
  expect(model.sent()).toContain("Always rhyme.");

  // The next job continues the session, which was stored only encrypted.
  expect(story.git("grep", "-c", "", "refs/towpath/sessions/1")).not.toBe("");
  expect(story.git("show", "refs/towpath/sessions/1")).not.toContain("MARMALADE");
  await story.push({ "CLAUDE.md": "Obey the work branch." });
  model.play({ shell: `echo '2. It ignores case.' >> ${FEATURE}/spec.md` }, { say: "Revised." });
  await story.say("/reject Case must not matter.");
  expect(await story.file(`${FEATURE}/spec.md`)).toContain("2. It ignores case.");
  const revision = model.sent();
  expect(revision).toMatch(/"assistant"[\s\S]*MARMALADE[\s\S]*Case must not matter/);
  expect(revision).not.toContain("Obey the work branch.");

  model.play({ write: `${FEATURE}/plan.md`, content: "# Plan\n" }, { say: "Planned." });
  await story.say("/approve");

  const criteria = [{ id: "1", text: "It finds notes.", met: true, evidence: "The test." }];
  model.play(
    { write: "src/search.js", content: SEARCH },
    { write: "test/search.test.js", content: TEST },
    {
      shell: "env; cat .git/config; git log --oneline; git commit -qam mine; echo 'on: push' > .github/workflows/x.yml",
    },
    { say: "Built." },
    { shell: "git diff --merge-base origin/main --stat; echo scratch | tr a-z A-Z | tee notes.txt" },
    tagged("result", { verdict: "approved", summary: "It does what the spec says.", criteria, findings: [] }),
    tagged("result", { title: "Add search", body: "Adds a search." }),
  );
  const { reply } = await story.say("/approve");
  expect(reply).toMatch(
    /QA review: Approved[\s\S]*It does what the spec says[\s\S]*Some changes were left out[\s\S]*x\.yml/,
  );
  expect([await story.file("src/search.js"), await story.file(".github/workflows/x.yml")]).toEqual([
    SEARCH.trim(),
    undefined,
  ]);
  const seen = model.sent();
  expect(seen).toMatch(/Write the plan[\s\S]*test\/search\.test\.js +\|[\s\S]*SCRATCH/);
  expect(await story.file("notes.txt")).toBeUndefined();
  for (const secret of [model.key, "a made-up session key", "ghs_"]) expect(seen).not.toContain(secret);

  await story.say("/approve");
  expect(await story.checks()).toMatchObject({ towpath: "success", "towpath/checks": "success" });
  expect(await story.pull()).toMatchObject({ draft: false, title: "Add search" });
  expect(await story.status()).toMatch(/6 agent calls, .* tokens, about \$0\.\d\d</);
  expect(story.git("for-each-ref", "refs/towpath/sessions")).toBe("");
});

test("`npm run playground -- --agent claude` runs the real CLI in the sandbox, on the key from its environment", async () => {
  const model = await startModelServer("claude");
  model.play(
    { shell: "id -un; env" },
    { write: "specs/001-search/spec.md", content: "# Written by a tool call\n" },
    { say: "Done." },
  );
  const own = { HOME: process.env.HOME, ...model.keys, ...model.urls, TOWPATH_TOOLS: dirname(TOOL_CACHE) };
  const { call, act } = await servePlayground(["--agent", "claude"], own);

  await act("issues", ISSUE);

  const [pull] = await call("pulls");
  expect(atob((await call(`contents/specs/001-search/spec.md?ref=${pull.head.sha}`)).content)).toBe(
    "# Written by a tool call\n",
  );
  expect(model.requests[1]?.body).toMatch(/"towpath\\n.*ANTHROPIC_API_KEY=towpath-/);
  expect(model.sent()).not.toContain(model.key);
});
