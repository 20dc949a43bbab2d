// The odd project's test command. Each file in needs/ says what must be true of one path.
import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { homedir } from "node:os";

function isMet({ path, has, link, executable, absent }) {
  const file = Buffer.from(path.replace(/^~/, homedir()), "latin1");
  const stats = lstatSync(file, { throwIfNoEntry: false });
  if (absent || !stats) return Boolean(absent) === !stats;
  if (link) return stats.isSymbolicLink() && readlinkSync(file) === link;
  if (executable && !(stats.mode & 0o100)) return false;
  return has === undefined || readFileSync(file, "latin1").includes(has);
}

for (const name of existsSync("needs") ? readdirSync("needs") : []) {
  if (isMet(JSON.parse(readFileSync(`needs/${name}`, "utf8")))) continue;
  // It prints no path, so that only Towpath can have named a file to people.
  console.log("A need is not met.");
  process.exitCode = 1;
}
