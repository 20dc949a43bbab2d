import { describe, expect, test } from "@jest/globals";
import { type MemoryAgent, startMemoryStage } from "../scenarios/memory-stage.js";
import { expectTranscript, gate, MODES, Story, scene, started, workflowFile, writes } from "../scenarios/scene.js";

const STEPS = [writes("spec", "{{ context.feature_dir }}/spec.md"), gate("first")];

describe.each(MODES)("$mode", ({ app }) => {
  test("plain replies and near misses get one hint each, and answers are repeated as understood", async () => {
    const story = await started({ app, steps: STEPS, marks: "[[spec: ask]]" });
    const jobs = story.jobs().length;
    expect((await story.say("Interesting.", "outsider")).replies).toEqual([]);
    expect(story.jobs()).toHaveLength(jobs);
    expect((await story.say("1. Yes, ignore case")).reply).toContain("`/answer 1. Yes, ignore case`");
    expect((await story.say("1 more thing")).replies).toEqual([]);
    if (app) expect(story.jobs()).toHaveLength(jobs);

    expect((await story.say("1a")).reply).toContain("Understood so far");
    expect((await story.say("/answer 1 hour")).reply).toContain("answer.unclear");
    expect((await story.say("/answer 1 yes, ignore case")).reply).toMatch(/\*\*1\.\*\* .* → yes, ignore case/);
    await story.say("/answer 2 spaces");
    expect(story.stage.agentCalls().at(-1)?.prompt).toMatch(/A: yes, ignore case\n\nQ: .*\nA: 2 spaces\n/);

    expect((await story.say("/lgtm")).reply).toContain("`/approve`");
    expect((await story.say("Fine.\n/approve")).replies).toEqual([]);
    expect((await story.say("/stop")).reply).toMatch(/`\/pause`[\s\S]*`\/cancel`/);
    expect((await story.say("/retest")).replies).toEqual([]);
    expect(await story.status()).toContain("waiting for a decision");
    expectTranscript(story, "hints");
  });

  test("another App's label is answered, and starts a run once the configuration trusts that App", async () => {
    const story = await scene({ app, steps: STEPS });
    const { github, repo } = story.stage;
    const triage = github.clientFor(github.installationToken(github.addApp("triage"), repo, { issues: "write" }));
    const label = async () => {
      await triage.issues.addLabels({ ...story.params, issue_number: story.issue, labels: ["towpath"] });
      await story.settled();
    };
    await label();
    expect(await story.said()).toEqual([expect.stringContaining("trusted_apps: [triage]")]);
    expect(story.roles()).toEqual([]);
    if (app) expect(story.jobs()).toEqual([]);

    await story.configure({ trusted_apps: ["Triage[bot]"] });
    await label();
    expect(await story.status()).toMatch(/waiting for a decision[\s\S]*started by triage\[bot\]/);
    expect((await story.say("/approve")).reactions).toContain("+1");
  });
});

describe("in memory, where a job sees every comment", () => {
  const QUESTIONS = `<towpath-questions>[{"text": "Which?", "options": ["This", "That"]}]</towpath-questions>`;

  async function open({ config = {}, asks = false } = {}) {
    const agent: MemoryAgent = ({ prompt, written }) => {
      if (asks && !prompt.includes("Q: Which?")) return QUESTIONS;
      written["spec.md"] = "A spec.\n";
      return "Done.";
    };
    const steps = [writes("spec"), gate("first"), gate("second")];
    return Story.open(startMemoryStage({ workflow: "own", ...config }, agent, { files: workflowFile("own", steps) }));
  }

  test("other bots' words get no hint without a run, or when commands need a prefix", async () => {
    const story = await open({ config: { require_prefix: true } });
    for (const body of ["/lgtm", "/stop", "LGTM"]) expect((await story.say(body)).replies).toEqual([]);
    await story.label();
    for (const body of ["/lgtm", "/stop", "Fine.\n/approve"]) expect((await story.say(body)).replies).toEqual([]);
    expect((await story.say("LGTM")).reply).toContain("`/towpath approve`");
  });

  test("each gate gives its hint once, and chatter, outsiders and a finished run get none", async () => {
    const story = await (await open()).label();
    for (const _ of ["first", "second"]) {
      expect((await story.say("I will read it tomorrow.")).replies).toEqual([]);
      expect((await story.say("/lgtm", "outsider")).replies).toEqual([]);
      expect((await story.say("Looks good!")).replies).toHaveLength(1);
      expect((await story.say("/lgtm")).replies).toEqual([]);
      await story.say("/approve");
    }
    expect((await story.say("/lgtm")).replies).toEqual([]);
  });

  test("only an option's letter answers without a command, and the next gate repeats it", async () => {
    const story = await (await open({ asks: true })).label();
    expect((await story.say("@writer2 Which would you take?")).replies).toEqual([]);
    expect((await story.say("1a", "outsider")).replies).toEqual([]);
    expect((await story.say("The second, I think.")).reply).toContain("`/answer The second, I think.`");
    const { reactions, replies } = await story.say("1b");
    expect(reactions).toEqual(["rocket"]);
    expect(replies).toEqual([expect.stringMatching(/Decide first[\s\S]*as understood[\s\S]*Which\? → That/)]);
  });
});
