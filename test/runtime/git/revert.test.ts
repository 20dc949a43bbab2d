import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "@jest/globals";
import { BARE_CONFIG, Git, layOutRepository } from "../../../src/runtime/git/git.js";
import { revertCommits } from "../../../src/runtime/git/revert.js";

const folder = mkdtempSync(join(tmpdir(), "towpath-revert-"));
afterAll(() => rmSync(folder, { recursive: true }));

test("reverting keeps people's changes, and leaves a file whole where they changed the same lines", async () => {
  layOutRepository(folder, { config: BARE_CONFIG });
  const git = new Git(folder, { PATH: process.env.PATH });
  let head = await git.commit(await git.line(["mktree"]), [], "Empty");
  const commit = async (files) => {
    head = await git.commit(await git.write(head, Object.entries(files)), [head], "Change");
    return head;
  };
  const lines = (first, last) => `${first}\n\n\n\n\n${last}\n`;
  await commit({ apart: lines("a", "z"), same: lines("a", "z") });
  const older = await commit({ apart: lines("agent", "z"), same: lines("agent", "z"), added: "new" });
  const newer = await commit({ same: lines("agent", "agent"), added: "newer" });
  await commit({ apart: lines("agent", "person"), same: lines("person", "agent") });

  const { tree, left } = await revertCommits(git, head, [newer, older]);
  const files = [...(await git.files(tree))].map(([path, { blob }]) => [path, String(git.readSync(blob))]);
  expect(Object.fromEntries(files)).toEqual({ apart: lines("a", "person"), same: lines("person", "agent") });
  expect(left).toEqual(["same"]);
});
