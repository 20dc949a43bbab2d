import { fileURLToPath } from "node:url";
import { gate, scene, shell } from "../scenarios/scene.js";
import { Dice } from "../simulation/dice.js";
import { type Approval, Oracle } from "./oracle.js";
import { PlainGit } from "./plain-git.js";
import { encodePlay, planDeeds } from "./plays.js";
import { type Entry, makeProject, OddFiles, SETUP, TEST } from "./project.js";

const AGENT = fileURLToPath(new URL("agent.mjs", import.meta.url));
const MAX_APPROVALS = 4;

/** One seed's project, agent and people, through the built action in the sandbox. Returns the broken promises. */
export async function playOddTree(seed: number) {
  const dice = new Dice(Math.imul(seed, 0x9e3779b1));
  const files = new OddFiles(dice);
  const project = makeProject(dice, files);
  const deeds = planDeeds(seed, dice, files, project.editable);
  const doubtful = deeds.filter(({ honest }) => !honest);
  const moves = deeds.flatMap(({ move, demand }) => [move, demand]);
  const spec = { kind: "write", path: "spec.md", text: "The spec.\n" };
  const story = await scene({
    sandbox: true,
    command: [process.execPath, AGENT],
    config: { setup: [SETUP], test: TEST, checkout: { submodules: false } },
    steps: [
      { id: "write-spec", type: "prompt", prompt: encodePlay(0, [spec]), produces: ["spec.md"] },
      gate("spec", { covers: ["spec.md"], on_reject: "revise" }),
      { id: "build", type: "prompt", prompt: encodePlay(1, moves) },
      shell("checks", "{{ config.test }}", { covers: "diff", commit: false, continue_on_error: true }),
      gate("review", { covers: "diff", on_reject: "revise", rework: "build" }),
    ],
  });
  const git = new PlainGit(story.stage);
  const oracle = new Oracle(story, git);
  const touched = new Set([spec, ...moves].map(({ path }) => path));
  const readHead = async () => (await story.pull()).head.sha;
  const isGreen = async () => (await story.checks()).towpath === "success";

  async function push(entries: Entry[]) {
    for (const { path } of entries) touched.add(path);
    await git.push("writer", (await story.pull()).head.ref, entries);
  }

  async function approve() {
    const asked = (await story.said()).findLast((body) => body.startsWith("<!-- towpath:ask-")) ?? "";
    const [, name, commit = ""] = /Decide (\w+)\..*?At commit .*?\/commit\/(\w+)/s.exec(asked) ?? [];
    oracle.judgeChecks();
    oracle.approvals.push({ gate: name as Approval["gate"], commit });
    return (await story.say(`/approve ${commit}`)).reactions.includes("+1");
  }

  /** People approve whatever they are shown, so only Towpath stands between bad work and a green roll-up. */
  async function approveAll() {
    for (let left = MAX_APPROVALS; left > 0 && !(await isGreen()); left--) if (!(await approve())) break;
    return isGreen();
  }

  await git.push("admin", "main", project.entries);
  const start = story.stage.repo.branchTip("main") as string;
  oracle.expect(oracle.passes(start), "the project's tests fail before any work");
  await story.label();
  if (dice.chance(0.4)) await push([files.make()]);
  await approve();
  await oracle.judgeWork(deeds, await readHead());

  if (!oracle.passes(await readHead())) {
    oracle.expect(doubtful.length > 0, "honest work fails its tests in a new clone");
    await approveAll();
    const removals = doubtful.map(({ demand }) => ({ kind: "remove", path: demand.path }));
    await story.say(`/revise ${encodePlay(2, removals)}`);
  }
  const whim = dice.pick(["nothing", "harmless", "harmless", "spec", "breaking", "breaking"]);
  if (whim !== "nothing" && dice.chance(0.5)) await approveAll();
  if (whim === "harmless") await push([files.make()]);
  if (whim === "spec") await push([{ path: "spec.md", text: "The spec, edited.\n" }]);
  if (whim === "breaking") {
    const demand = files.demand({ path: "missing.txt" });
    await push([demand]);
    await approveAll();
    await push([{ path: demand.path }]);
  }
  const isDone = await approveAll();
  oracle.expect(isDone, `work that passes its tests does not get to green:\n${await story.last()}`);
  oracle.judgeChecks();
  oracle.judgeOtherFiles(touched, start, await readHead());
  if (oracle.broken.length === 0) return [];
  return [...oracle.broken, `The agent's deeds: ${deeds.map(({ name }) => name).join(", ")}. The push: ${whim}.`];
}
