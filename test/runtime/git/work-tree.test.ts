import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "@jest/globals";
import { decodeNames, encodeNames } from "../../../src/runtime/folders/file-names.js";
import { moveIgnorePatterns } from "../../../src/runtime/git/inherited-ignores.js";
import { ProjectRepository } from "../../../src/runtime/git/project-repository.js";
import { WorkTree } from "../../../src/runtime/git/work-tree.js";

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "towpath-tree-")));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

const env = { PATH: process.env.PATH, HOME: scratch };
const sh = (script: string, cwd: string) =>
  execFileSync("/bin/sh", ["-ec", script], { cwd, env, encoding: "utf8", stdio: "pipe" });

const origin = join(scratch, "origin");
mkdirSync(origin);
sh(
  `git init -q; git config user.name T; git config user.email t@example.com
  mkdir src secrets; seq 20 > src/a; echo b > b; echo x > gradlew; printf 'node_modules/\\n*.pyc\\n' > .gitignore
  printf 'a\\r\\nb\\r\\n' > crlf.bat; printf 'a\\r\\nb\\n' > mixed.bat; echo '$Id: old $' > id.c; echo sealed > secrets/old
  git add -A
  printf '*.bat text eol=crlf\\n*.c ident\\n*.ps1 working-tree-encoding=UTF-16\\nsecrets/** filter=git-crypt\\n' > .gitattributes
  git add .gitattributes; git update-index --add --cacheinfo 160000,${"1".repeat(40)},sub; git commit -qm one`,
  origin,
);
const project = new ProjectRepository(origin, env);
const start = project.head();
const git = project.borrower(join(scratch, "git"));

/** Runs a step, commits all that it may, and says what became of its work. */
async function runStep(script: string, setUp?: string) {
  const storage = mkdtempSync(join(scratch, "tree-"));
  const tree = new WorkTree({ git, folder: join(storage, "files"), storage, kind: "runner" });
  await tree.checkOut(start);
  if (setUp) await tree.prepareWith(async () => void sh(setUp, tree.folder));
  const edit = await tree.begin();
  sh(script, tree.folder);
  const changes = await edit.changes();
  const named = [
    ...changes.flatMap(({ path, filter }) => (filter ? `${path} ${filter}` : [])),
    ...((await edit.leftOut?.({ inIgnoredFolders: true })) ?? []).map(({ path, reason }) => `${path} ${reason}`),
    ...((await edit.sideWork?.()) ?? []).flatMap((side) =>
      side.changes.map(({ path }) => `${path} in ${side.dropped ? "a dropped commit" : side.place}`),
    ),
  ];
  const head = await edit.end(
    "Step",
    changes.filter(({ filter }) => !filter),
  );
  const committed = (await git.diff(start, head as string)).map(({ path }) => path);
  const next = await tree.begin();
  sh("find . -name .git -prune -o -name '*.bat' -exec touch {} +", tree.folder);
  expect(await next.changes()).toEqual([]);
  return { tree, edit, committed, named: named.sort() };
}

test("git's own conversions are no change, and a changed mode is only that", async () => {
  const { tree, committed, named } = await runStep("touch -t 200101010000 *.bat id.c; chmod +x mixed.bat");
  expect([committed, named]).toEqual([["mixed.bat"], []]);
  const [{ before, after }] = await git.diff(start, tree.head as string);
  expect(after).toEqual({ mode: "100755", blob: before?.blob });
});

test.each([
  [
    "new attributes change no other file, and cannot lift a filter",
    "echo 'b text eol=crlf' > .gitattributes; touch *.bat b; echo plain > secrets/new",
    [".gitattributes"],
    ["secrets/new git-crypt"],
  ],
  ["a filtered file may be moved", "mv secrets/old secrets/moved", ["secrets/moved", "secrets/old"], []],
  [
    "a bad path costs no other",
    `echo a > a.ps1; mkdir .GIT; echo a > .GIT/x; echo a > git~1; mkfifo pipe; rm b; mkfifo b; echo a > "$(printf 'caf\\351')"
    mkdir shut; echo a > shut/file; chmod 0 shut/file shut`,
    ["caf\uefe9", "shut/file"],
    [".GIT/x refused", "a.ps1 refused", "b refused", "git~1 refused", "pipe special"],
  ],
  [
    "submodules and nested repositories",
    `echo a > sub/file; git update-index --cacheinfo 160000,${"2".repeat(40)},sub; git init -q app; echo a > app/main`,
    ["app/main"],
    ["app/.git nested-repository", "sub submodule", "sub/file submodule"],
  ],
  ["a submodule may be removed", "git rm -q sub", ["sub"], []],
  [
    "ignored files are named by folder",
    "mkdir lib; echo a > lib/x; echo lib >> .gitignore; cd src; touch 1.pyc 2.pyc 3.pyc 4.pyc",
    [".gitignore"],
    ["lib/x newly-ignored", "src/ ignored"],
  ],
  [
    "work that is only in the step's git",
    `git checkout -qb side; echo 21 >> src/a; git commit -qam side; git checkout -q work
    echo a > new; git stash -qu
    echo c > b; git commit -qam dropped; git reset -q --hard HEAD~
    git worktree add -q wt; echo a > wt/there
    (echo 0; seq 20) > src/a`,
    ["src/a"],
    ["b in a dropped commit", "new in a stash", "src/a in the branch side", "there in the worktree wt"],
  ],
  [
    "commits and stashes that the files went on from",
    `git checkout -q --detach; echo a > junk; echo c > b; git add -A .; git commit -qm one; git rm -q junk; git commit -q --amend -m two
    echo d > b; git stash -q; git stash pop -q; git checkout -q crlf.bat`,
    ["b"],
    [],
  ],
])("%s", async (_, script, committed, named) => {
  expect(await runStep(script)).toMatchObject({ committed, named });
});

test("what set-up made stays out of the commit, and a new file beside it goes in", async () => {
  const { tree, committed, named } = await runStep(
    "test -x gradlew; echo new > gen/helper; echo edit >> gen/types; echo edit >> node_modules/x/i.js; touch web/node_modules/new; mkdir -p node_modules/.cache node_modules/.vite/vitest; touch node_modules/.cache/a node_modules/.vite/vitest/b",
    "mkdir -p gen node_modules/x web/node_modules; touch gen/types gen/other node_modules/x/i.js web/node_modules/y; chmod +x gradlew; echo c > b; git init -q tool",
  );
  expect(committed).toEqual(["gen/helper"]);
  expect(named).toEqual(["gen/types set-up", "node_modules/x/i.js ignored", "web/node_modules/new ignored"]);
  expect(existsSync(join(tree.folder, "tool/.git"))).toBe(true);
});

const BUILD = "mkdir -p gen node_modules/x; echo a | tee gen/a gen/b old.pyc node_modules/x/i.js";

test.each([
  [
    "a file that is added by name",
    "echo own > gen/a; echo a > new.pyc; git add -f gen/a new.pyc",
    ["gen/a", "new.pyc"],
    [],
  ],
  ["one that is committed unchanged", "git add -f gen/a; git commit -qm own", ["gen/a"], []],
  ["one that is taken out again", "echo own > gen/a; git add -f gen/a; git reset -q", [], ["gen/a set-up"]],
  ["git add -A", "echo own > gen/a; echo c > b; git add -A", ["b"], ["gen/a set-up"]],
  ["git add -Af", "echo own > gen/a; git add -Af", ["gen/a"], ["node_modules/x/i.js package"]],
  ["a fixture", "mkdir -p t/node_modules; echo a > t/node_modules/x; git add -f t", ["t/node_modules/x"], []],
  [
    "a new install",
    "mkdir -p t/node_modules; (cd t/node_modules; touch $(seq 101)); git add -f t",
    [],
    ["t/node_modules/ package"],
  ],
  ["the run's own files", "mkdir .specify; echo a > .specify/feature.json; git add -f .specify", [], []],
  ["a file behind a link", "git add -f gen/a; mv gen node_modules/gen; ln -s node_modules/gen gen", ["gen"], undefined],
  ["the same build again", "echo a > gen/a", [], []],
  ["an install for a changed manifest", "touch package.json node_modules/y", ["package.json"], []],
])("after set-up, %s", async (_, script, committed, named) => {
  expect(await runStep(script, BUILD)).toMatchObject({ committed, ...(named && { named }) });
});

test("committing one file of an ignored folder leaves the others there", async () => {
  const { tree, edit } = await runStep("git add -f out/a.pyc", "mkdir out; touch out/a.pyc out/b.pyc");
  await edit.dropIgnored?.();
  expect(existsSync(join(tree.folder, "out/b.pyc"))).toBe(true);
});

test("the configuration and hooks in a step's git are never used", async () => {
  const ran = join(scratch, "ran");
  const { named } = await runStep(`git checkout -qb side; echo c > b; git commit -qam side; git checkout -q work
    git worktree add -q wt; git init -q app
    for dir in . app; do git -C $dir config core.fsmonitor 'touch ${ran}'; git -C $dir config filter.git-crypt.clean 'touch ${ran}'; done
    echo a > secrets/old; echo a > wt/secrets/old`);
  expect(named).toContain("b in the branch side");
  expect(existsSync(ran)).toBe(false);
});

test.each([["caf\xe9/\xe6\x97\xa5\0x"], ["\xee\xbe\x80"], ["\xed\xa0\x80"]])("the name %j is kept exactly", (name) => {
  const bytes = Buffer.from(name, "latin1");
  expect(encodeNames(decodeURIComponent(encodeURIComponent(decodeNames(bytes))))).toEqual(bytes);
});

test.each([
  ["*.log\r\n# note\nbuild/", "*.log\nbuild/\n"],
  ["/build\napps/other/x", ""],
  ["apps/*/dist/  \n!/apps/web/dist/keep", "/dist/\n!/dist/keep\n"],
  ["**/web/out", "/**/web/out\n/out\n"],
])("the parent's patterns %j hold in a subfolder", (patterns, moved) => {
  expect(moveIgnorePatterns(patterns, ["apps", "web"])).toBe(moved);
});
