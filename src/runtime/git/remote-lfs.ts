import { existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BARE_CONFIG, type Git, LFS_CONFIG, layOutRepository } from "./git.js";
import { LargeFiles } from "./large-files.js";
import { REFUSING_FILTER } from "./lfs-problems.js";

export interface RemoteLfsOptions {
  url: string;
  /** The commit whose `.lfsconfig` counts. People have approved it. */
  commit: string;
  downloads: boolean;
  /** A folder that no step sees. */
  scratch: string;
}

/** Gives a runner's private repository the LFS files of its remote. */
export function connectLfs(git: Git, { url, commit, downloads, scratch }: RemoteLfsOptions): void {
  if (!git.hasProgram("git-lfs")) {
    writeFileSync(join(git.dir, LFS_CONFIG), downloads ? REFUSING_FILTER : "");
    return;
  }
  const gitDir = join(git.dir, "lfs.git");
  layOutRepository(gitDir, {
    HEAD: `${commit}\n`,
    config: `${BARE_CONFIG}[remote "origin"]\n\turl = ${JSON.stringify(url)}\n[lfs]\n\tlocksverify = false\n\tallowincompletepush = false\n`,
    "objects/info/alternates": `${join(git.dir, "objects")}\n`,
  });
  // Steps can read the storage, so its logs are kept elsewhere.
  const [storage, logs] = [join(gitDir, "lfs"), join(scratch, "lfs-logs")];
  for (const folder of [storage, logs]) mkdirSync(folder, { recursive: true });
  if (!existsSync(join(storage, "logs"))) symlinkSync(logs, join(storage, "logs"));
  git.lfs = new LargeFiles(git, { gitDir, storage, isOwn: false, downloads });
}
