import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { Project } from "../cli/project.js";
import { SCRIPTED_AGENT } from "../playground/stage.js";
import { gate, shell, started } from "../scenarios/scene.js";
import { agent, check, runInSandbox } from "../scenarios/shell-agent.js";

const SECRET = "made-up-password-1234";

test("an agent in a later job's sandbox reads long output from a masked file, and scripts still get all of it", async () => {
  const keep = `printf '%s' "$prompt" > prompt.txt; cat $(grep -o '/[^ ]*/prompt-[^ ]*txt' prompt.txt) > read.txt`;
  const story = await runInSandbox({
    config: { test: 'seq 9000; echo "tested $PASSWORD"; seq 9000', secrets: { test: "PASSWORD" } },
    secrets: { PASSWORD: SECRET },
    steps: [
      shell("print", 'seq 9000; echo "printed $PASSWORD"; seq 9000'),
      check("tests", "{{ config.test }}"),
      gate("wait"),
      agent("look", `${keep} # The rest.\n{{ steps.print.output.stdout }}\n{{ steps.tests.output.report }}`),
      shell("count", 'printf %s "{{ steps.print.output.stdout }}" | wc -l > count.txt'),
      gate("end"),
    ],
  });
  await story.say("/approve");
  const [prompt = "", read] = [await story.file("prompt.txt"), await story.file("read.txt")];
  expect(prompt.length).toBeLessThan(6000);
  expect(prompt).toMatch(
    /stopped after 5 minutes[\s\S]*(no network|network reaches only)[\s\S]*scratch files in \/tmp/,
  );
  expect(read?.match(/^[a-z].*/gm)).toEqual(["printed ***", "tested ***"]);
  expect(await story.file("count.txt")).toBe("18001");
  expect(story.git("diff", "--name-only", "main", (await story.pull()).head.sha)).toBe(
    "count.txt\nprompt.txt\nread.txt",
  );
});

test("on the command line QA gets the diff, then only what is new, and the Builder gets its findings", async () => {
  const project = new Project({ "AGENTS.md": "Rhyme.\n", "old.txt": "Old.\n", ".gitattributes": "*.bat eol=crlf\n" });
  const log = join(project.env.HOME, "calls.jsonl");
  const agents = { "*": { command: [process.execPath, SCRIPTED_AGENT, log] } };
  project.write({ ".github/towpath.yml": JSON.stringify({ agents, test: "seq 8000" }), "run.bat": "one\r\n" });
  project.commitAll().write({ "old.txt": "Edited.\n" });
  const spec = `spec=[[builder: flaw]] [[all: remember]]\n${"Search by title. ".repeat(40)}`;
  const { status } = await project.json("run", "spec-plan-build", "-i", spec, "-i", "type=task");
  const calls = readFileSync(log, "utf8").match(/.+/g) ?? [];
  const [, first, fix, second] = calls.map((line) => JSON.parse(line).prompt);
  expect([status, calls.length]).toEqual(["paused", 4]);
  expect(first.match(/^diff --git a\/\S+/gm)).toEqual(
    ["old.txt", "src/search.js", "test/search.test.js"].map((path) => `diff --git a/${path}`),
  );
  expect(first).not.toMatch(/End with a short summary/i);
  expect(fix).toMatch(/not met:\n- 2: Upper.*\n.*\n\nFindings:\n1\. "Search is case-sensitive"/);
  expect(second).toMatch(/<request>\n\[The same as[\s\S]*line 1: old\.txt \(\+1 -1\)[\s\S]*\n\+.*toLowerCase/);
  expect(second).not.toContain("+Edited.");
  expect(existsSync(/whole output is in (\S+)/.exec(second)?.[1] as string)).toBe(false);
  expect(project.git("diff", "--cached", "--name-only")).toBe("");
});

test("words after /qa are for QA, and no request to the Builder that follows its rejection", async () => {
  const story = await started({ issue: { labels: ["task"] } });
  await story.say("/qa Look at ZEBRA. [[qa: reject]]");
  const [qa, builder] = story.stage.agentCalls().slice(3);
  expect([qa?.role, builder?.role]).toEqual(["qa", "builder"]);
  expect(qa?.prompt).toMatch(/<request from="writer">\nLook at ZEBRA/);
  expect(builder?.prompt).not.toMatch(/# Requested changes|people who asked for changes/);
});
