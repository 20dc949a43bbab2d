// Tags the built package, with the action in `action/`, as a child of HEAD that no branch holds. It pushes nothing.
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const run = (program, args, env = {}) =>
  execFileSync(program, args, { encoding: "utf8", env: { ...process.env, ...env } }).trim();

function refuse(message) {
  console.error(message);
  process.exit(1);
}

// With scripts or development dependencies in it, npm would build the tag again on every install.
const {
  scripts: _scripts,
  devDependencies: _tools,
  overrides: _types,
  ...manifest
} = JSON.parse(readFileSync("package.json", "utf8"));
const tag = `v${manifest.version}`;
if (run("git", ["status", "--porcelain"])) refuse("There are uncommitted changes. Commit or stash them first.");
if (run("git", ["tag", "--list", tag])) refuse(`The tag ${tag} exists. Raise the version in package.json first.`);

const scratch = mkdtempSync(join(tmpdir(), "towpath-release-"));
try {
  run("npm", ["pack", "--silent", "--ignore-scripts=false", "--pack-destination", scratch]);
  run("tar", ["-xzf", join(scratch, readdirSync(scratch)[0]), "-C", scratch]);
  const folder = join(scratch, "package");
  cpSync(join(folder, "dist/action"), join(folder, "action"), { recursive: true });
  writeFileSync(join(folder, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);

  const apart = { GIT_INDEX_FILE: join(scratch, "index"), GIT_WORK_TREE: folder };
  run("git", ["add", "--all", "--force"], apart);
  const tree = run("git", ["write-tree"], apart);
  const commit = run("git", ["commit-tree", tree, "-p", "HEAD", "-m", `Build ${tag}`]);
  run("git", ["tag", "--annotate", "--message", `Towpath ${manifest.version}`, tag, commit]);
  console.log(`Tagged ${commit} as ${tag}. Publish it with: git push origin ${tag}`);
  console.log(`Projects then use it with: towpath init --uses OWNER/REPO/action@${commit}`);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
