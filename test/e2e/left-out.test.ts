import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "@jest/globals";
import { findProgram } from "../../src/runtime/process/paths.js";
import { expectTranscript, gate, scene, shell, started, writes } from "../scenarios/scene.js";

const scratch = mkdtempSync(join(tmpdir(), "towpath-left-out-"));
afterAll(() => rmSync(scratch, { recursive: true }));

const agent = (script: string) => ({ "*": { command: ["sh", "-ec", `prompt=$(cat)\n${script}`] } });

test("an agent is told what no commit would have, and people are told of what it left there", async () => {
  const script = `case "$prompt" in
    *"# Repair"*)
      printf '%s\\n' "$prompt" | grep 'Not committed' > told.md; git stash pop -q;;
    *"# Left out of the commits"*)
      printf '%s\\n' "$prompt" | grep -o '^- .node_modules.*' > later.md;;
    *)
      git checkout -qb side; mkdir -p secrets; echo side > side.txt; echo plain > secrets/side.env
      git add side.txt secrets; git commit -qm side; git checkout -q -
      echo stashed > stashed.txt; git add stashed.txt; git stash -q -- stashed.txt
      mkdir -p secrets; echo plain > secrets/prod.env; echo hi > build.ps1; echo hi > "$(printf 'caf\\351')"
      echo helper > gen/helper.js; echo edit >> node_modules/x.js; touch gradlew.bat; echo done > build.md;;
    esac`;
  const story = await scene({
    sandbox: true,
    steps: [writes("build", "build.md", { report: "brief" }), writes("later"), gate("look")],
    files: {
      ".gitignore": "node_modules\n",
      ".gitattributes": "*.bat text eol=crlf\n*.ps1 working-tree-encoding=UTF-16\nsecrets/** filter=git-crypt\n",
    },
    config: { setup: "mkdir -p gen node_modules; touch gen/types.js node_modules/x.js", agents: agent(script) },
  });
  await story.stage.repo.push("admin", { files: { "gradlew.bat": "@echo off\r\n" } });
  await story.label();
  expect(await story.file("told.md")).toMatch(/prod\.env.*side\.txt.*stashed\.txt.*build\.ps1/s);
  expect(await story.file("later.md")).toContain("`node_modules/x.js`: git ignores it");
  const files = story.git("diff", "--name-only", "main", (await story.pull()).head.sha).split("\n");
  expect(files).toEqual(["build.md", '"caf\\351"', "gen/helper.js", "later.md", "stashed.txt", "told.md"]);
  expectTranscript(story, "named");

  await story.say("/approve");
  const aside = /git fetch origin (\S+)/.exec(await story.status())?.[1] as string;
  expect(story.git("show", "--format=", "--name-only", aside)).toBe("side.txt");
  expect(story.git("log", "--all", "--", "secrets")).toBe("");
});

test("a rebuild costs no call, and a file that takes the place of a generated one is committed", async () => {
  const script = `case "$prompt" in
    *"# Repair"*) printf '%s\\n' "$prompt" | grep 'Not committed' >> told.md;;
    *"Do rebuild"*) echo new > input; sh build.sh;;
    *"Do edit"*) echo edit > edit.md; echo edit >> gen/messages.js;;
    *) echo true > build.sh; echo own > gen/messages.js; git add -f gen/messages.js;;
    esac`;
  const step = (id: string, file: string) => writes(id, file, { prompt: `Do ${id}` });
  const check = shell("check", "grep own gen/messages.js", { commit: false, covers: "diff" });
  const story = await started({
    steps: [step("rebuild", "input"), gate("first"), step("edit", "edit.md"), step("replace", "build.sh"), check],
    files: { input: "old\n", "edit.md": "\n", "build.sh": "mkdir -p gen; cp input gen/messages.js\n" },
    config: { setup: "sh build.sh", agents: agent(script) },
  });
  expect(await story.status()).toContain("1 agent call,");
  await story.say("/approve");
  expect(await story.file("told.md")).toMatch(/^.*gen\/messages\.js.*git add -f.*$/);
  expect(await story.file("gen/messages.js")).toBe("own");
  expect(await story.checks()).toMatchObject({ "towpath/check": "success" });
  expect(await story.status()).not.toContain("Left out");
});

test("build output is listed without a comment of its own, and an error after a step's edits keeps them", async () => {
  const story = await started({
    steps: [shell("build", "mkdir dist; cd dist; touch 1 2 3 4 ../built"), writes("draft")],
    files: { ".gitignore": "dist\n" },
    config: { agents: agent('echo draft > draft.md; rm -r "$TOWPATH_SESSION_DIR"; echo > "$TOWPATH_SESSION_DIR"') },
    mayFail: true,
  });
  expect(await story.status()).toContain("`dist/` (4 files): git ignores it.");
  expect(await story.said()).not.toContain("Some changes were left out");
  expect(await story.file("draft.md")).toBe("draft");
});

test("when git fails after a step, the run pauses with the files last seen, and no sweep pays again", async () => {
  const [broken, calls] = [join(scratch, "broken"), join(scratch, "calls")];
  const wrapper = `#!/bin/sh
    if [ "$3" = diff-files ] && [ -e ${broken} ]; then echo 'fatal: No space left on device' >&2; exit 128; fi
    exec ${findProgram("git", process.env.PATH)} "$@"`;
  writeFileSync(join(scratch, "git"), wrapper, { mode: 0o755 });
  const script = `echo call >> ${calls}
    case "$prompt" in *"# Repair"*) touch ${broken};; *"# Work so far"*) echo b > b.md;; *) echo a > a.md;; esac`;
  const story = await started({
    steps: [writes("draft", "b.md"), gate("look")],
    config: { agents: agent(script) },
    runnerEnv: { PATH: `${scratch}:${process.env.PATH}` },
  });
  await story.sweep();
  expect(readFileSync(calls, "utf8")).toBe("call\ncall\n");
  expect(await story.file("a.md")).toBe("a");
  rmSync(broken);
  await story.say("/retry");
  expectTranscript(story, "git-fails");
});
