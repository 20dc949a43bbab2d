import { randomBytes } from "node:crypto";
import { expect, test } from "@jest/globals";
import { refusal, ruleset, setUp } from "../../local-github/tests/fixture.js";

const HIDDEN = "refs/state/1";

test("plain git clones partially, pushes two refs as one and fetches by SHA", async () => {
  const { github, repo, clone } = await setUp();
  const mine = await clone(github.tokens.writer, "--filter=blob:none");
  const sha = await mine.commit({ "large.bin": randomBytes(2_000_000) });
  await mine.git("push", "--atomic", "origin", "HEAD:refs/heads/work", `HEAD:${HIDDEN}`);
  expect([repo.branchTip("work"), repo.git.tip(HIDDEN), repo.pushes]).toEqual([sha, sha, 1]);
  expect(github.requests.filter(({ kind }) => kind === "push")).toMatchObject([
    { actor: "writer", refs: ["refs/heads/work", HIDDEN] },
  ]);

  const theirs = await clone(github.tokens.reader, "--depth=1");
  await theirs.git("fetch", "origin", sha);
  expect(await theirs.git("rev-parse", "FETCH_HEAD")).toBe(sha);
  await expect(theirs.git("push", "origin", "HEAD:refs/heads/x")).rejects.toThrow(
    "Permission to acme/sample.git denied to reader",
  );
  await expect(mine.git("push", "origin", "HEAD:refs/pull/1/head")).rejects.toThrow("deny updating a hidden ref");

  const copy = await github.createRepository({ owner: "acme", name: "copy", from: mine.folder });
  expect(copy.branchTip("main")).toBe(sha);
  repo.settings.private = true;
  await expect(clone(github.tokens.outsider)).rejects.toThrow("Repository not found");
});

test("an atomic push that loses a race moves nothing", async () => {
  const { github, repo, clone } = await setUp();
  const mine = await clone(github.tokens.writer);
  await mine.commit({ a: "a" });
  let winner;
  const before = async () => {
    winner = await repo.push("writer2", { branch: HIDDEN, files: { b: "b" } });
  };
  github.faults.onRequest({ kind: "push", actor: "writer" }, { run: true, before });
  await expect(mine.git("push", "--atomic", "origin", "HEAD:refs/heads/work", `HEAD:${HIDDEN}`)).rejects.toThrow(
    "remote rejected",
  );
  expect([repo.branchTip("work"), repo.git.tip(HIDDEN)]).toEqual([undefined, winner]);
});

test("a job cannot push a change to a workflow file, but can merge one in from the base", async () => {
  const { repo, job, clone } = await setUp();
  const bot = await clone(job({ contents: "write" }).job.token);
  const clean = await bot.commit({ a: "a" });
  const tainted = await bot.commit({ ".github/workflows/ci.yml": "on: push" });
  const refs = [`${tainted}:refs/heads/work`, `${clean}:${HIDDEN}`];
  const words =
    "refusing to allow a GitHub App to create or update workflow `.github/workflows/ci.yml` without `workflows` permission";
  await expect(bot.git("push", "--atomic", "origin", ...refs)).rejects.toThrow(words);
  expect(repo.git.tip(HIDDEN)).toBeUndefined();
  expect(repo.git.commit(tainted)).toBeUndefined();
  await expect(bot.git("push", "origin", ...refs)).rejects.toThrow(words);
  expect([repo.branchTip("work"), repo.git.tip(HIDDEN)]).toEqual([undefined, clean]);

  await repo.push("admin", {
    files: { ".github/workflows/other.yml": "on: gollum\njobs: {a: {runs-on: ubuntu-latest, steps: [{run: make}]}}" },
  });
  await bot.git("reset", "--hard", clean);
  await bot.git("pull", "--no-rebase", "--no-edit", "origin", "main");
  await bot.git("push", "origin", "HEAD:refs/heads/work");
  expect(repo.git.commit(repo.branchTip("work") as string)?.parents).toHaveLength(2);
});

test("large files, secrets and rulesets refuse a push in GitHub's words", async () => {
  const { repo, at, admin } = await setUp();
  Object.assign(repo.settings, { maxFileBytes: 1000, secretPattern: /made-up-key-\d+/ });
  await expect(repo.push("writer", { files: { "big.txt": "x".repeat(1001) } })).rejects.toThrow(
    /File big.txt is .*GH001.*hook declined/s,
  );
  await expect(repo.push("writer", { files: { "k.txt": "\nmade-up-key-1" } })).rejects.toThrow(
    /GH013.*cannot contain secrets.*k.txt:2/s,
  );
  const bypass_actors = [{ actor_type: "RepositoryRole", actor_id: 5 }];
  await admin.repos.createRepoRuleset({
    ...at,
    ...ruleset(["refs/heads/bot/**"], { type: "creation" }),
    bypass_actors,
  });
  await expect(repo.push("writer", { branch: "bot/1/x", files: { a: "a" } })).rejects.toThrow(
    "due to repository rule violations",
  );
  expect(repo.pushes).toBe(0);
  expect(await repo.push("admin", { branch: "bot/1/x", files: { a: "a" } })).toBe(repo.branchTip("bot/1/x"));
});

test("files, commits and refs can be read and written over REST", async () => {
  const { repo, at, writer } = await setUp();
  const base = repo.branchTip("main") as string;
  await writer.git.createRef({ ...at, ref: "refs/heads/a/b", sha: base });
  const file = { ...at, path: "docs/a b.md", branch: "a/b", message: "Add\n\n    indented", content: btoa("text") };
  const { data } = await writer.repos.createOrUpdateFileContents(file);
  const sha = data.commit.sha as string;
  await expect(writer.repos.createOrUpdateFileContents(file)).rejects.toMatchObject(refusal(422, "wasn't supplied"));

  const read = async (path, format = "json") =>
    (await writer.repos.getContent({ ...at, path, ref: "a/b", mediaType: { format } })).data;
  expect(await read(file.path, "raw")).toBe("text");
  expect(await read(file.path)).toMatchObject({ content: `${file.content}\n`, size: 4 });
  expect(await read("")).toMatchObject([{ name: "README.md" }, { name: "docs", type: "dir" }]);
  await expect(read("docs/none")).rejects.toMatchObject(refusal(404));
  const commit = (await writer.git.getCommit({ ...at, commit_sha: sha })).data;
  expect(commit.message).toBe(file.message);
  const { tree } = (await writer.git.getTree({ ...at, tree_sha: commit.tree.sha, recursive: "1" })).data;
  expect(tree.map(({ path }) => path)).toEqual(["README.md", "docs", file.path]);
  expect((await writer.git.getBlob({ ...at, file_sha: data.content?.sha as string })).data.size).toBe(4);
  expect((await writer.repos.listCommits({ ...at, sha: "a/b", path: "docs" })).data).toMatchObject([{ sha }]);
  expect((await writer.repos.getCommit({ ...at, ref: base })).data.files).toMatchObject([
    { filename: "README.md", status: "added" },
  ]);
  const compared = await writer.repos.compareCommitsWithBasehead({ ...at, basehead: "main...a/b" });
  expect(compared.data).toMatchObject({ status: "ahead", ahead_by: 1, files: [{ filename: file.path }] });
  expect((await writer.repos.listBranches(at)).data).toMatchObject([{ name: "a/b" }, { name: "main" }]);
  expect((await writer.repos.getBranch({ ...at, branch: "a/b" })).data.commit.sha).toBe(sha);
  expect((await writer.git.listMatchingRefs({ ...at, ref: "heads/a" })).data).toMatchObject([{ object: { sha } }]);

  await writer.repos.deleteFile({ ...file, sha: data.content?.sha as string });
  await expect(read(file.path)).rejects.toMatchObject(refusal(404));
  const back = { ...at, ref: "heads/a/b", sha: base };
  await expect(writer.git.updateRef(back)).rejects.toMatchObject(refusal(422, "not a fast forward"));
  await writer.git.updateRef({ ...back, force: true });
  expect((await writer.git.getRef(back)).data.object.sha).toBe(base);
});
