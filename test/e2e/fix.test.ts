import { describe, expect, test } from "@jest/globals";
import { type MemoryAgent, startMemoryStage } from "../scenarios/memory-stage.js";
import { expectTranscript, gate, MODES, Story, stageFor, workflowFile, writes } from "../scenarios/scene.js";

const PULL = { "src/search.js": "export const search = () => [];\n" };

test("with the App, a withdrawn review's failed check turns neutral and not green", async () => {
  const story = await Story.onPull(await stageFor({ app: true, config: { test: "false" } }), "feature", PULL);
  await story.say("/qa");
  await story.say("/cancel");
  const conclusions = Object.fromEntries((await story.checkRuns()).map(({ name, conclusion }) => [name, conclusion]));
  expect(conclusions).toMatchObject({ towpath: "success", "towpath/checks": "neutral" });
});

test.each([true, false])("`/fix` speaks of waiting CI only if the project has a workflow (%s)", async (hasCi) => {
  const ci = "on: release\njobs: { test: { runs-on: ubuntu-latest, steps: [{ run: 'true' }] } }\n";
  const stage = await stageFor({ files: hasCi ? { ".github/workflows/ci.yml": ci } : {} });
  const story = await Story.onPull(stage, "feature", PULL);
  const { reply } = await story.say("/fix Add a note. [[builder: write note.md]]");
  expect([reply.includes("The change is pushed"), reply.includes("If your own CI")]).toEqual([true, hasCi]);
});

test("a project's own workflow named `fix` still holds the pull request at its gate", async () => {
  const files = workflowFile("fix", [gate("look")], { spec: { type: "string" } });
  const story = await Story.onPull(await stageFor({ files }), "feature", PULL);
  await story.say("/run fix");
  expect(await story.checks()).toMatchObject({ towpath: "pending" });
});

describe.each(MODES)("$mode", ({ app }) => {
  test("`/fix` changes a person's pull request, and leaves it theirs", async () => {
    const story = await Story.onPull(await stageFor({ app }), "feature", PULL);
    await story.push({ "other.md": "Other work.\n" }, "writer", "main");
    expect((await story.say("/fix")).reply).toContain("action.text-missing");
    const { reactions, replies } = await story.say("/fix Add a note. [[builder: write note.md]]");
    expect([reactions.at(-1), replies]).toEqual(["rocket", [expect.stringContaining("The change is pushed")]]);
    expect([await story.file("note.md"), await story.file("other.md")]).toEqual([expect.any(String), undefined]);
    expect([(await story.pull()).draft, await story.checks()]).toEqual([false, { towpath: "success" }]);
    expect(story.hiddenRefs()).toHaveLength(1);

    const comments = (await story.comments()).length;
    await story.push({ "more.md": "More.\n" });
    await story.review("REQUEST_CHANGES", "writer2", { body: "Not like this." });
    expect([(await story.comments()).length, story.roles()]).toEqual([comments, ["builder"]]);
    expect(await story.checks()).toEqual({ towpath: "success" });
    expectTranscript(story, "own-pull");
  });
});

describe("in memory", () => {
  const REJECTION = { verdict: "rejected", summary: "No.", criteria: [], findings: [] as object[] };
  const FINDING = { severity: "blocker", title: "It finds nothing", detail: "" };
  const CRITERION = { id: "1", text: "It searches", met: true, evidence: "Read it." };

  function start({ config = {}, breaks = false, fix = "Done." } = {}) {
    const prompts: string[] = [];
    const agent: MemoryAgent = ({ prompt, written }) => {
      prompts.push(prompt);
      if (/^# Role: QA/m.test(prompt)) {
        const isFixed = prompts.some((one) => one.includes("# Role: Builder"));
        const review = isFixed ? { verdict: "approved", criteria: [CRITERION] } : { findings: [FINDING] };
        return `<towpath-result>\n${JSON.stringify({ ...REJECTION, ...review })}\n</towpath-result>`;
      }
      if (fix === "throw") throw new Error("The agent broke.");
      if (fix === "Done.") written["spec.md"] = `${prompts.length}\n`;
      return fix;
    };
    const files = workflowFile("own", [writes("spec"), gate("first")]);
    const checksNow = { fail: breaks };
    const options = { files, shell: () => (checksNow.fail ? 1 : 0), failures: [] };
    const stage = startMemoryStage({ workflow: "own", test: "check", ...config }, agent, options);
    return Object.assign(stage, { prompts, checksNow });
  }

  async function onPull(options?: Parameters<typeof start>[0]) {
    const stage = start(options);
    const { git, repos } = stage.github.client("writer");
    const { params } = stage.repo;
    const { data: main } = await git.getRef({ ...params, ref: "heads/main" });
    await git.createRef({ ...params, ref: "refs/heads/feature", sha: main.object.sha });
    const file = { path: "search.js", content: btoa("search\n"), message: "Search" };
    await repos.createOrUpdateFileContents({ ...params, ...file, branch: "feature" });
    const fields = { ...params, head: "feature", base: "main", title: "Search" };
    const { data } = await stage.github.client("writer").pulls.create(fields);
    return Object.assign(new Story(stage, data.number), { prompts: stage.prompts, checksNow: stage.checksNow });
  }

  test.each([
    ["the agent changes nothing", { fix: "It is done already." }, /Nothing was changed[\s\S]*done already/],
    ["its change breaks the checks", { breaks: true }, /pushed, but the checks fail[\s\S]*`\/fix <what to change>`/],
    ["the job fails", { fix: "throw" }, /The agent broke/],
    ["the run cannot start", { config: { budget: "none" } }, /cannot start yet/],
  ])("the pull request is not blocked when %s", async (_, options, told) => {
    const story = await onPull(options);
    expect((await story.say("/fix Rename it.")).reply).toMatch(told);
    expect(await story.checks()).toEqual({ towpath: "success" });
    expect((await story.say("/cancel")).reply).not.toContain("/run fix");
    expect(await story.checks()).toEqual({ towpath: "success" });
  });

  test("another `/fix`, one in a review thread and a review can follow", async () => {
    const story = await onPull();
    await story.say("/fix Rename it.");
    const inline = await story.sayInline("/fix Drop this line.", { path: "search.js", line: 1 });
    expect(inline.reactions).toEqual(["rocket"]);
    expect(story.prompts[1]).toMatch(/<change>\nDrop this line.\n\nThis was said on `search.js`[\s\S]*<hunk>/);
    expect((await story.say("/qa")).reactions).toEqual(["rocket"]);
    expect(await story.checks()).toMatchObject({ towpath: "success", "towpath/qa": "success" });
  });

  test("a gate after a finished review shows no difference from the version that an earlier review rejected", async () => {
    const story = await onPull();
    await story.say("/qa");
    await story.say("/fix");
    const file = { path: "broken.js", content: btoa("broken\n"), message: "Break it", branch: "feature" };
    await story.as("writer").repos.createOrUpdateFileContents({ ...story.params, ...file });
    story.checksNow.fail = true;
    const { reply } = await story.say("/status");
    expect(reply).toMatch(/Act on the review.*approved the older commit/s);
    expect(reply).not.toContain("What changed");
  });

  test("after a review, `/fix` fixes the findings and has it reviewed again, and `/qa` then fixes nothing", async () => {
    const story = await onPull();
    await story.say("/qa");
    expect((await story.checks()).towpath).toBe("pending");
    await story.say("/fix");
    expect(story.prompts[1]).toMatch(/# Role: Builder[\s\S]*It finds nothing/);
    expect((await story.checks()).towpath).toBe("success");
    await story.say("/fix Rename it too.");
    expect(story.prompts[3]).toMatch(/# Role: Builder[\s\S]*Rename it too/);
    await story.say("/qa");
    expect(story.prompts.map((prompt) => /^# Role: (\w+)/m.exec(prompt)?.[1]).join(" ")).toBe(
      "QA Builder QA Builder QA QA",
    );
  });

  test("in a workflow without such an action it is a request for changes, at a gate and after the end", async () => {
    const stage = start();
    const story = await Story.open(stage);
    expect((await story.say("/fix It.")).reply).toContain("nothing to fix on an issue");
    await story.label();
    await story.say("/fix Shorter.");
    expect(stage.prompts[1]).toContain("Shorter.");
    await story.say("/approve");
    await story.sayInline("/fix Longer.", { path: "spec.md", line: 1 });
    expect(stage.prompts[2]).toContain("Longer.");
    const comments = [{ path: "spec.md", line: 1, body: "/fix Once." }];
    await story.review("REQUEST_CHANGES", "writer", { comments });
    expect(stage.prompts).toHaveLength(4);
    expect(await story.status()).toContain("waiting for a decision");
  });
});
