import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, test } from "@jest/globals";
import { Project, workflow } from "../cli/project.js";
import { git as runGit } from "../local-github/git/command.js";
import type { HostedRepository } from "../local-github/hosted-repository.js";
import { pointTo, putInLfs } from "../scenarios/lfs-content.js";
import { gate, type SceneOptions, type Story, scene, shell } from "../scenarios/scene.js";
import { agent, check, describeResults, SHELL_AGENT } from "../scenarios/shell-agent.js";

const holds = (path: string, content: string) => `test "$(cat ${path})" = ${content}`;
const declare = (path: string, url: string) => `[submodule "${path}"]\n\tpath = ${path}\n\turl = ${url}\n`;

function createStory({ config, ...options }: SceneOptions) {
  return scene({ sandbox: true, config: { agents: SHELL_AGENT, ...config }, ...options });
}

function host({ stage }: Story, name: string, files: Record<string, string>, isPrivate = false) {
  const from = new Project(files).commitAll().root;
  return stage.github.createRepository({ owner: "acme", name, from, settings: { private: isPrivate } });
}

/** Pushes a commit in which each path is a submodule at that commit, or is gone. */
async function link(repo: HostedRepository, links: Record<string, string | null>, modules?: string, branch = "main") {
  const clone = new Project();
  const git = (...args: string[]) => clone.git(...args);
  git("clone", "--quiet", "--branch", branch, repo.gitDir, ".");
  if (modules !== undefined) clone.write({ ".gitmodules": modules });
  git("add", "--all");
  for (const [path, commit] of Object.entries(links))
    git("update-index", ...(commit ? ["--add", "--cacheinfo", `160000,${commit},${path}`] : ["--force-remove", path]));
  git("commit", "--quiet", "--message=Move submodules");
  // The server is in this process, so the push must not block it.
  await runGit(clone.path(".git"), ["push", "--quiet", repo.cloneUrl("writer"), branch]);
  return git("rev-parse", "HEAD").trim();
}

const countFetches = ({ stage }: Story, name: string) =>
  stage.github.requests.filter(({ job, path }) => job && path === `/acme/${name}.git/info/refs`).length;

test("steps see submodules at their recorded commits, which only people move", async () => {
  const asked: string[] = [];
  const elsewhere = createServer(({ url }, answer) => answer.writeHead(404).end(String(asked.push(`${url}`))));
  await once(elsewhere.listen(0, "127.0.0.1").unref(), "listening");
  const redirect = `git config -f .gitmodules submodule.lib.url http://127.0.0.1:${(elsewhere.address() as AddressInfo).port}/x`;
  const isWhole = `${holds("lib/value", "one")} && ${holds("lib/inner/value", "inner")} && test -f lib/doomed`;
  const story = await createStory({
    issue: { title: "Исправить ошибку входа" },
    files: { ".gitignore": "built\n" },
    config: { setup: "git submodule update --init --recursive && cp lib/value built" },
    steps: [
      shell("look", `${isWhole} && test -z "$(git status --porcelain)" && git -C lib log && touch lib/out.o`),
      agent("build", `${redirect}; echo edit >lib/value; rm -f lib/doomed; touch lib/inner/new work.txt`),
      shell("shared", `${isWhole} && test ! -e lib/inner/new && test -f lib/out.o`),
      check("first", `${isWhole} && ${holds("built", "one")} && test -f old/value`),
      gate("wait"),
      shell("before", "test -f old/value"),
      check("second", `${holds("lib/value", "two")} && ${holds("built", "two")} && test ! -e old`),
      shell("after", `${holds("lib/value", "two")} && ${holds("built", "two")} && test ! -e old`),
      gate("end"),
    ],
  });
  const inner = await host(story, "inner", { value: "inner" });
  const library = await host(story, "library", { value: "one", doomed: "", ".gitignore": "*.o\n" });
  const innerTip = inner.branchTip("main") as string;
  const one = await link(library, { inner: innerTip }, declare("inner", "git@127.0.0.1:acme/inner.git"));
  const two = await library.push("writer", { files: { value: "two" } });
  const lib = declare("lib", "../library.git");
  await link(story.stage.repo, { lib: one, old: innerTip }, `${declare("old", "../inner.git")}\n\n\n${lib}`);
  await story.label();

  expect(await describeResults(story)).toBe("✅ look ✅ build ✅ shared ✅ first");
  expect((await story.pull()).head.ref).toBe("towpath/1-ispravit-oshibku-vkhoda");
  const said = (await story.said()).join("\n");
  for (const path of ["lib/value", "lib/doomed", "lib/inner/new"])
    expect(said).toContain(`\`${path}\`: it belongs to a submodule`);
  expect(said).toContain("`lib/out.o`: git ignores it");
  expect([countFetches(story, "library"), countFetches(story, "inner")]).toEqual([1, 1]);

  await link(story.stage.repo, { lib: two, old: null }, `\n\n\n${lib}`);
  await story.say("/approve");
  expect(await describeResults(story)).toContain("✅ before ✅ second ✅ after");
  expect(await story.file("old")).toBeUndefined();
  expect(asked).toEqual([]);
  elsewhere.close();
});

test("a submodule that cannot be fetched stops the run with the next step, and a secret reads a private one with its LFS files", async () => {
  const story = await createStory({
    config: { secrets: { submodules: "READER" } },
    steps: [
      shell("look", `test -z "$READER" && cp lib/value copy`),
      gate("wait"),
      check("again", holds("lib/value", "two")),
      gate("end"),
    ],
  });
  const { github, repo } = story.stage;
  const library = await host(story, "library", { value: pointTo("one"), ".gitattributes": "value filter=lfs\n" }, true);
  putInLfs(library, "one");
  const lib = declare("lib", `${github.url}/acme/library`);
  await link(repo, { lib: library.branchTip("main") as string }, lib);
  repo.secrets.READER = "an-expired-token";
  await story.label();
  expect(await story.last()).toMatch(/`lib` could not be fetched from.*`secrets.submodules`/s);

  repo.secrets.READER = github.tokenOf("admin");
  await story.say("/retry");
  expect(await story.file("copy")).toBe("one");

  const branch = (await story.pull()).head.ref;
  const two = await library.push("writer", { files: { value: putInLfs(library, "two") } });
  const pushed = await link(repo, { lib: "1".repeat(40) }, undefined, branch);
  expect((await story.say(`/approve ${pushed}`)).reply).toMatch(
    /`lib` is at the commit 1111111, which .* does not have/,
  );

  await link(repo, { lib: two, extra: two }, lib + declare("extra", "../extra.git"), branch);
  expect((await story.say("/retry")).reply).toContain("`extra` has an address that is only on this branch");
  expect(countFetches(story, "extra")).toBe(0);

  await link(repo, { extra: null }, lib, branch);
  await story.say("/retry");
  expect(await describeResults(story)).toContain("✅ again");
});

test("on the command line, parallel steps see the person's submodule", async () => {
  const library = new Project({ value: "one" }).commitAll();
  const step = shell("copy", 'cp lib/value "{{ item }}"');
  const each = { id: "each", type: "fan-out", items: ["a", "b"], max_concurrency: 2, isolate: "worktree", step };
  const project = new Project({ "w.yml": workflow([each]) }).commitAll();
  project.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", library.root, "lib");
  project.write({ "lib/draft": "mine" });

  expect(await project.json("run", "w.yml")).toMatchObject({ status: "completed" });
  expect(["a", "b", "lib/draft"].map(project.read)).toEqual(["one", "one", "mine"]);
});
