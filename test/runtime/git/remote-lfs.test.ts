import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { FolderIndex } from "../../../src/runtime/git/folder-index.js";
import { BARE_CONFIG, EMPTY_TREE, Git, layOutRepository } from "../../../src/runtime/git/git.js";
import { connectLfs } from "../../../src/runtime/git/remote-lfs.js";
import { findProgram } from "../../../src/runtime/process/paths.js";
import { Project } from "../../cli/project.js";
import { pointTo } from "../../scenarios/lfs-content.js";

test("a runner without git-lfs refuses to show a pointer as the file, unless LFS is turned off", async () => {
  const [scratch, folder] = [new Project().root, new Project().root];
  symlinkSync(findProgram("git", process.env.PATH) as string, join(scratch, "git"));
  const git = new Git(join(scratch, "private"), { PATH: scratch });
  layOutRepository(git.dir, { config: BARE_CONFIG });
  const tree = await git.write(EMPTY_TREE, Object.entries({ ".gitattributes": "a filter=lfs", a: pointTo("a") }));
  const checkOut = (downloads: boolean) => {
    connectLfs(git, { url: "", commit: "", downloads, scratch });
    return new FolderIndex(git, folder, scratch).checkOut(tree);
  };

  await expect(checkOut(true)).rejects.toMatchObject({ problem: { code: "lfs.no-program" } });
  await checkOut(false);
  expect(readFileSync(join(folder, "a"), "utf8")).toBe(pointTo("a"));
});
