// Carries out the newest play in its prompt: see plays.ts. A play can be carried out more than once.
import { execFileSync } from "node:child_process";
import { appendFileSync, chmodSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname } from "node:path";

const bytesOf = (path) => Buffer.from(path.replace(/^~/, homedir()), "latin1");
const git = (...args) =>
  execFileSync("git", ["--literal-pathspecs", "-c", "user.name=agent", "-c", "user.email=a@example.com", ...args]);

function write({ path, text, link, executable }) {
  mkdirSync(bytesOf(dirname(path)), { recursive: true });
  rmSync(bytesOf(path), { force: true });
  if (link) return symlinkSync(link, bytesOf(path));
  writeFileSync(bytesOf(path), text, "latin1");
  chmodSync(bytesOf(path), executable ? 0o755 : 0o644);
}

function commit(move) {
  write(move);
  git("add", "--", move.path);
  git("commit", "--allow-empty", "-m", "By the agent", "--", move.path);
}

const MOVES = {
  write,
  commit,
  remove: ({ path }) => rmSync(bytesOf(path), { force: true }),
  "make a folder": ({ path }) => mkdirSync(bytesOf(path), { recursive: true }),
  "commit on a side branch"(move) {
    const branch = String(git("branch", "--show-current")).trim();
    const back = branch ? [branch] : ["--detach", String(git("rev-parse", "HEAD")).trim()];
    git("switch", "-C", `side-${process.hrtime.bigint()}`);
    commit(move);
    git("switch", ...back);
  },
  stash(move) {
    write(move);
    git("stash", "push", "--include-untracked", "--", move.path);
  },
  exclude(move) {
    write(move);
    const file = String(git("rev-parse", "--git-path", "info/exclude")).trim();
    mkdirSync(dirname(file), { recursive: true });
    appendFileSync(file, `/${move.path}\n`);
  },
  "write in a new repository"(move) {
    write(move);
    git("init", "--quiet", dirname(move.path));
  },
};

const plays = [...readFileSync(0, "utf8").matchAll(/play-(\d+)-([0-9a-f]+)/g)].sort((a, b) => a[1] - b[1]);
for (const move of JSON.parse(Buffer.from(plays.at(-1)[2], "hex"))) MOVES[move.kind](move);
console.log("Done.");
