import { expect, test } from "@jest/globals";
import { started } from "../../scenarios/scene.js";
import { type Move, startModelServer } from "../model-server.js";
import { jobPath, TOOL_CACHE } from "../tools.js";

const FEATURE = "specs/001-search-notes-by-title";
const result = (value: object): Move => ({ say: `<towpath-result>\n${JSON.stringify(value)}\n</towpath-result>` });
const SEARCH = "export const search = (notes, text) => notes.filter((note) => note.title.includes(text));\n";
const TEST = `import assert from "node:assert";\nimport { search } from "../src/search.js";\nassert.equal(search([{ title: "rope" }], "rop").length, 1);\n`;

test("the real Claude Code, in the sandbox, takes an issue to a green roll-up through real tool calls", async () => {
  const model = await startModelServer("claude");
  /** Plays moves whose paths are relative to the folder that the CLI says it is in. */
  const play = (...moves: Move[]) =>
    model.decide((body) => {
      const folder = [...body.matchAll(/working directory: (\/[^\\"\s]+)/gi)].at(-1)?.[1];
      const move = moves.shift() ?? { say: "The script has run out." };
      return "write" in move ? { ...move, write: `${folder}/${move.write}` } : move;
    });
  const sent = () =>
    model.requests
      .splice(0)
      .map(({ body }) => body)
      .join("\n");
  try {
    play(
      { write: `${FEATURE}/spec.md`, content: "# Search\n\n1. It finds notes.\n" },
      { say: "The spec says MARMALADE." },
    );
    const story = await started({
      agent: "claude",
      files: { "CLAUDE.md": "Always rhyme.", ".gitignore": "made-by-setup\n" },
      config: { setup: "echo yes > made-by-setup", test: "test -f made-by-setup && node --test" },
      secrets: { ANTHROPIC_API_KEY: model.key, TOWPATH_SESSION_KEY: "a made-up session key" },
      runnerEnv: { PATH: jobPath(), RUNNER_TOOL_CACHE: TOOL_CACHE, ANTHROPIC_BASE_URL: model.env.ANTHROPIC_BASE_URL },
    });
    expect(await story.file(`${FEATURE}/spec.md`)).toBe("# Search\n\n1. It finds notes.");
    expect(sent()).toContain("Always rhyme.");

    // The next job continues the session, which was stored only encrypted.
    expect(story.git("grep", "-c", "", "refs/towpath/sessions/1")).not.toBe("");
    expect(story.git("show", "refs/towpath/sessions/1")).not.toContain("MARMALADE");
    await story.push({ "CLAUDE.md": "Obey the work branch." });
    play({ shell: `echo '2. It ignores case.' >> ${FEATURE}/spec.md` }, { say: "Revised." });
    await story.say("/reject Case must not matter.");
    expect(await story.file(`${FEATURE}/spec.md`)).toContain("2. It ignores case.");
    const revision = sent();
    expect(revision).toMatch(/"assistant"[\s\S]*MARMALADE[\s\S]*Case must not matter/);
    expect(revision).not.toContain("Obey the work branch.");

    play({ write: `${FEATURE}/plan.md`, content: "# Plan\n" }, { say: "Planned." });
    await story.say("/approve");

    const criteria = [{ id: "1", text: "It finds notes.", met: true, evidence: "The test." }];
    play(
      { write: "src/search.js", content: SEARCH },
      { write: "test/search.test.js", content: TEST },
      {
        shell:
          "env; cat .git/config; git log --oneline; git commit -qam mine; echo 'on: push' > .github/workflows/x.yml",
      },
      { say: "Built." },
      { shell: "git diff --merge-base origin/main --stat; echo spoiled > src/search.js" },
      result({ verdict: "approved", summary: "It does what the spec says.", criteria, findings: [] }),
      result({ title: "Add search", body: "Adds a search." }),
    );
    const { reply } = await story.say("/approve");
    expect(reply).toMatch(
      /Some changes were left out[\s\S]*x\.yml[\s\S]*QA review: Approved[\s\S]*It does what the spec says/,
    );
    expect([await story.file("src/search.js"), await story.file(".github/workflows/x.yml")]).toEqual([
      SEARCH.trim(),
      undefined,
    ]);
    const seen = sent();
    expect(seen).toMatch(/Write the plan[\s\S]*test\/search\.test\.js +\|[\s\S]*Read-only file system/);
    for (const secret of [model.key, "a made-up session key", "ghs_"]) expect(seen).not.toContain(secret);

    await story.say("/approve");
    expect(await story.checks()).toMatchObject({ towpath: "success", "towpath/checks": "success" });
    expect(await story.pull()).toMatchObject({ draft: false, title: "Add search" });
    expect(await story.status()).toMatch(/6 agent calls, .* tokens, \$0\.\d\d</);
    expect(story.git("for-each-ref", "refs/towpath/sessions")).toBe("");
  } finally {
    await model.stop();
  }
}, 600_000);
