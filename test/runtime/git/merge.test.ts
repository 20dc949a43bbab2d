import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { changedSince } from "../../../src/runtime/git/coverage.js";
import { moveOffDropped, showablePatch } from "../../../src/runtime/git/dropped.js";
import { BARE_CONFIG, type FileChange, Git, layOutRepository } from "../../../src/runtime/git/git.js";
import { type Attempt, checkResolutions, type Resolution } from "../../../src/runtime/git/resolutions.js";
import { revertCommits } from "../../../src/runtime/git/revert.js";

const folder = mkdtempSync(join(tmpdir(), "towpath-merge-"));
afterAll(() => rmSync(folder, { recursive: true }));
layOutRepository(folder, { config: BARE_CONFIG });
const git = new Git(folder, { PATH: process.env.PATH });
const repository = Object.assign(Object.create(git), {
  has: async () => true,
  patch: (from, to) => git.run(["diff-tree", "-p", from, to]),
  restore: git.restore.bind(git),
});

type Files = Record<string, string | [mode: string, text: string] | null>;

async function commit(parent: string | undefined, files: Files) {
  const describe = async ([path, file]): Promise<FileChange> => {
    if (file === null) return { path };
    const [mode, input] = typeof file === "string" ? ["100644", file] : file;
    const blob = mode === "160000" ? input.repeat(40) : await git.line(["hash-object", "-w", "--stdin"], { input });
    return { path, after: { mode, blob } };
  };
  const changes = await Promise.all(Object.entries(files).map(describe));
  return git.commit(await git.patch(parent ?? (await git.line(["mktree"])), changes), parent ? [parent] : [], "Change");
}

const long = (word: string) => Array.from({ length: 12 }, (_, line) => `${word} ${line}\n`).join("");

let attempt: Attempt;

beforeAll(async () => {
  const base = await commit(undefined, {
    ".gitattributes": "lock merge=binary\n",
    binary: "\0base",
    deleted: "base\n",
    link: ["120000", "base"],
    lock: long("lock"),
    old: long("old"),
    sub: ["160000", "1"],
    text: "base\n",
  });
  const side = (name: string, digit: string): Files => ({
    binary: `\0${name}`,
    link: ["120000", name],
    old: null,
    [`renamed-by-${name}`]: long("old"),
    sub: ["160000", digit],
    text: `${name}\n`,
  });
  const ours = await commit(base, {
    ...side("ours", "2"),
    deleted: "ours\n",
    lock: `ours\n${long("lock")}`,
    mode: ["100755", "same"],
    place: "a file",
  });
  const theirs = await commit(base, {
    ...side("theirs", "3"),
    deleted: null,
    lock: `${long("lock")}theirs\n`,
    mode: "same",
    "place/inside": "a folder",
  });
  const merged = await git.merge(ours, theirs);
  attempt = { ...merged, ours, theirs, edited: await git.commit(merged.tree, [ours, theirs], "Merge") };
});

const stateAll = (take: Resolution["take"]) => attempt.conflicts.map(({ path }) => ({ path, take, reason: "Why." }));

test("each conflict is found once, with its kind, whether or not it leaves marks", () => {
  expect(Object.fromEntries(attempt.conflicts.map(({ path, kind }) => [path, kind]))).toEqual({
    binary: "binary",
    deleted: "modify/delete",
    link: "contents",
    lock: "binary",
    mode: "contents",
    old: "rename/rename",
    place: "file/directory",
    sub: expect.stringContaining("submodule"),
    text: "contents",
  });
});

test.each(["ours", "theirs"] as const)("taking %s gives exactly that side", async (side) => {
  const { tree } = (await checkResolutions(repository, attempt, stateAll(side))) as { tree: string };
  expect(await git.changedPaths(tree, attempt[side])).toEqual([]);
});

test("a conflict is not settled by silence, by declining, or by words that the files do not bear out", async () => {
  const faults = async (stated: Resolution[], edited = attempt.edited) => {
    const outcome = await checkResolutions(repository, { ...attempt, edited }, stated);
    return "unsettled" in outcome ? Object.fromEntries(outcome.unsettled.map(({ path, fault }) => [path, fault])) : {};
  };
  const each = (fault: unknown) => Object.fromEntries(attempt.conflicts.map(({ path }) => [path, fault]));
  expect(await faults([])).toEqual(each("unstated"));
  expect(await faults(stateAll("declined"))).toEqual(each("declined"));
  expect(await faults(stateAll("combined"))).toEqual(each(expect.stringMatching(/^(unchanged|marked)$/)));
  const edited = await commit(attempt.edited, { text: "ours\ntheirs\n" });
  expect(await faults(stateAll("theirs"), edited)).toEqual({ text: "mismatch" });
  expect(await faults([...stateAll("theirs"), { path: "text", take: "combined", reason: "" }], edited)).toEqual({});
});

test("a decision does not outlast a conflict, even one that is settled by changing nothing", async () => {
  const { ours, theirs } = attempt;
  const head = await git.commit(ours, [ours, theirs], "Merge");
  const covers = ["binary", "deleted"];
  expect(await changedSince(repository, { decided: ours, head, base: theirs }, covers)).toEqual(covers);
});

test("a diff is another one exactly when its base lacks or has other commits of it", async () => {
  const root = await commit(undefined, { root: "" });
  const fork = await commit(root, { unreleased: "" });
  const part = await commit(fork, { first: "" });
  const head = await commit(part, { second: "" });
  const against = (base: string) => changedSince(repository, { decided: head, fork, head, base }, "diff");
  expect(await against(await commit(root, { release: "" }))).toEqual(["unreleased"]);
  expect(await against(part)).toEqual(["first"]);
  expect(await against(await commit(fork, { later: "" }))).toEqual([]);
  expect(await against(head)).toEqual([]);
});

test("what only a dropped commit has is not shown, carried over or brought back", async () => {
  const root = await commit(undefined, { root: "" });
  const former = await commit(root, { env: "secret\nport\n", code: "one\n" });
  const tip = await commit(root, { env: "port\n", code: "one\n" });
  expect(await showablePatch(repository, { from: former, to: tip }, ["env"])).toBeUndefined();
  expect(await showablePatch(repository, { from: root, to: tip }, ["env"])).toContain("+port");

  const work = await commit(former, { env: "secret\nhost\n", code: "two\n" });
  const moved = await moveOffDropped(repository, work, { former, tip });
  expect(moved?.leftOut).toEqual(["env"]);
  expect(await git.run(["log", "-p", moved?.commit as string])).toMatch(/^(?!.*secret).*\+two/s);
  expect(await moveOffDropped(repository, tip, { former, tip })).toBeUndefined();

  const removal = await commit(former, { env: "port\n", added: "" });
  const head = await commit(tip, { added: "" });
  const { tree, left } = await revertCommits(repository, head, [removal], root);
  expect([await git.changedPaths(head, tree), left]).toEqual([["added"], ["env"]]);
});
