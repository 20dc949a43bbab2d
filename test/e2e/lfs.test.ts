import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, test } from "@jest/globals";
import { Project } from "../cli/project.js";
import { JudgedProject, NOTES, ONE_TASK } from "../methods/judge/judged-project.js";
import { SEARCH } from "../playground/scripted/evidence-plays.mjs";
import { runnerPath } from "../playground/stage.js";
import { pointTo, putInLfs } from "../scenarios/lfs-content.js";
import { gate, type SceneOptions, type Story, scene, shell } from "../scenarios/scene.js";
import { agent, check, describeResults, SHELL_AGENT } from "../scenarios/shell-agent.js";

const ATTRIBUTES = "*.bin filter=lfs diff=lfs merge=lfs -text\n";

const holds = (path: string, content: string) => `test "$(cat ${path})" = ${content}`;

const listStored = ({ stage }: Story) => [...stage.repo.lfsObjects.values()].map(String).sort();

function createStory({ config, files, ...options }: SceneOptions) {
  return scene({
    sandbox: true,
    settings: { private: true },
    config: { agents: SHELL_AGENT, ...config },
    files: { ".gitattributes": ATTRIBUTES, "model.bin": pointTo("one"), ...files },
    ...options,
  });
}

test("steps see LFS content, and theirs is uploaded to this GitHub before a commit refers to it", async () => {
  const asked: string[] = [];
  const elsewhere = createServer(({ url }, answer) => answer.writeHead(404).end(String(asked.push(`${url}`))));
  await once(elsewhere.listen(0, "127.0.0.1").unref(), "listening");
  const redirect = `git config -f .lfsconfig lfs.url http://127.0.0.1:${(elsewhere.address() as AddressInfo).port}`;
  const side =
    "git switch -qc side && printf side >side.bin && git add side.bin && git commit -qm Side && git switch -";
  const story = await createStory({
    secrets: { API_KEY: "made-up-key-123456" },
    files: {
      "kept.bin": pointTo("kept"),
      "legacy/raw.bin": "committed before LFS",
      "unused/big.bin": pointTo("gone"),
      ".lfsconfig": "[lfs]\nfetchexclude=unused\n",
    },
    config: { setup: "git lfs pull && ! grep oid kept.bin", secrets: { test: ["API_KEY"] } },
    steps: [
      shell(
        "look",
        `${holds("model.bin", "one")} && touch *.bin legacy/* && test -z "$(git status --porcelain model.bin)"`,
      ),
      shell("aside", side),
      agent("build", `${redirect} && printf two >model.bin && printf new >new.bin && touch empty.bin`),
      shell(
        "odd",
        `echo $API_KEY >key.bin && printf '${pointTo("none")}' >none.bin && printf '${pointTo("old")}' >old.bin`,
      ),
      check("first", `${holds("model.bin", "two")} && ${holds("new.bin", "new")} && grep -q oid unused/big.bin`),
      shell("shared", holds("old.bin", "old")),
      gate("look-at-it"),
      check("second", `${holds("kept.bin", "newer")} && ${holds("new.bin", "new")}`),
      gate("end"),
    ],
  });
  for (const content of ["one", "kept", "old"]) putInLfs(story.stage.repo, content);
  await story.label();

  expect(await describeResults(story)).toBe("✅ look ✅ aside ✅ build ✅ odd ✅ first ✅ shared");
  expect(await story.file("model.bin")).toBe(pointTo("two").trim());
  expect(await story.file("legacy/raw.bin")).toBe("committed before LFS");
  expect(await story.file("empty.bin")).toBe("");
  expect(listStored(story)).toEqual(["kept", "new", "old", "one", "side", "two"]);
  const hidden = story.hiddenRefs().find((ref) => ref.includes("set-aside"));
  expect(story.git("show", `refs/towpath/${hidden}:side.bin`)).toBe(pointTo("side").trim());
  const said = (await story.said()).join("\n");
  expect(said).toContain("`key.bin`: it holds one of the job's secrets");
  expect(said).toContain("`none.bin`: Git LFS did not take it");
  const downloads = story.stage.github.requests.filter(({ kind, method }) => kind === "lfs" && method === "GET");
  expect(downloads).toHaveLength(3);

  await story.push({ "kept.bin": putInLfs(story.stage.repo, "newer") }, "writer", "main");
  await story.say("/approve");
  expect(await describeResults(story)).toContain("✅ second");
  expect(asked).toEqual([]);
  elsewhere.close();
});

test("content that LFS does not give or take is named, and the other work is kept", async () => {
  const steps = [shell("build", "printf new >new.bin && grep oid model.bin >pointer.txt"), gate("end")];
  const story = await createStory({ steps, settings: { lfsOverBudget: true } });
  await story.label();
  expect(await story.last()).toMatch(/could not be downloaded from Git LFS.*lfs: false.*exceeded its LFS budget/s);

  await story.configure({ checkout: { lfs: false } });
  await story.say("/retry");
  expect(await story.file("pointer.txt")).toBe(pointTo("one").split("\n")[1]);
  expect(await story.file("new.bin")).toBeUndefined();
  expect((await story.said()).join("\n")).toMatch(/`new.bin`: Git LFS did not take it.*exceeded its LFS budget/);
});

test("an LFS file that both sides changed is settled by taking one of them", async () => {
  const result = JSON.stringify({ resolutions: [{ path: "model.bin", take: "theirs", reason: "Newer." }] });
  const resolve = `grep -q mine model.bin && echo '<towpath-result>\n${result}\n</towpath-result>'`;
  const story = await createStory({
    config: { agents: { "*": { command: ["sh", "-c", `cat >/dev/null; ${resolve}`] } } },
    steps: [
      shell("build", "printf mine >model.bin"),
      gate("wait"),
      check("after", holds("model.bin", "theirs")),
      gate("end"),
    ],
  });
  putInLfs(story.stage.repo, "one");
  await story.label();
  await story.push({ "model.bin": putInLfs(story.stage.repo, "theirs") }, "writer", "main");
  await story.say("/approve");
  expect(await story.file("model.bin")).toBe(pointTo("theirs").trim());
  expect(await describeResults(story)).toContain("✅ after");
});

test("on the command line, the judge sees LFS files and submodules, and new content goes to the person's LFS", async () => {
  const library = new Project({ "value.txt": "library" }).commitAll();
  const large = "x".repeat(5000);
  const play = {
    tests: { 1.1: SEARCH.tests["2.1"] },
    stubs: SEARCH.stubs,
    builds: { 1: [{ ...SEARCH.builds[2][0], "model.bin": large }] },
  };
  const setup = `grep -q library vendor/value.txt && ${holds("kept.bin", "kept")}`;
  const project = new JudgedProject({ ...NOTES, ...ONE_TASK }, play, { setup });
  project.env.PATH = runnerPath();
  project.git("lfs", "install", "--local");
  project.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", library.root, "vendor");
  project.commit({ ".gitattributes": ATTRIBUTES, "model.bin": "small", "kept.bin": "kept" });

  expect(await project.judge()).toMatchObject({ status: "completed" });
  expect(project.git("show", "towpath/own:model.bin")).toBe(pointTo(large));
  expect(project.git("status", "--porcelain")).toBe("");
  expect(await project.json("verify")).toMatchObject({ holds: true });
  project.git("switch", "--quiet", "towpath/own");
  expect(project.read("model.bin")).toBe(large);
});
