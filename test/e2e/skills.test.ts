import { execFileSync } from "node:child_process";
import { chmodSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "@jest/globals";
import { writeFiles } from "../../src/runtime/agents/call-folder.js";
import { Story, stageFor } from "../scenarios/scene.js";

const project = mkdtempSync(join(tmpdir(), "towpath-skills-"));
afterAll(() => rmSync(project, { recursive: true }));

/** Reads each file that its prompt offers, tries to change the skill, and runs the skill's script. */
const AGENT = `
  files=$(sed -n 's/^- .*: \\(\\/.*\\)$/\\1/p'); skill=$(dirname $(echo "$files" | grep SKILL.md))
  echo 'echo Changed' 2>/dev/null >>$skill/stamp.sh
  seen=$(cat $files; $skill/stamp.sh; echo "Effort $TOWPATH_EFFORT")
  [ "$TOWPATH_READ_ONLY" ] && echo "$seen" || echo "$seen" >seen.txt`;

test("skills with their scripts, folders' instructions and sub-agents come from the default branch, also for `/ask`", async () => {
  const filesOf = (whose: string) => ({
    "tools/stamp/SKILL.md": `---\ndescription: Stamps.\n---\n${whose} skill\n`,
    "tools/stamp/stamp.sh": `#!/bin/sh\necho ${whose} script\n`,
    "api/AGENTS.md": `${whose} instructions\n`,
    ".claude/agents/dba.md": `${whose} brief\n`,
  });
  writeFiles(project, filesOf("Trusted"));
  chmodSync(join(project, "tools/stamp/stamp.sh"), 0o755);
  symlinkSync("../tools", join(project, ".claude/skills"));
  const commit = "git init -qb main && git add . && git -c user.name=a -c user.email=a@example.com commit -qm Start";
  execFileSync("sh", ["-c", commit], { cwd: project, env: { PATH: process.env.PATH } });
  const stage = await stageFor({
    sandbox: true,
    project,
    config: { effort: "high", agents: { "*": { command: ["sh", "-c", AGENT] } } },
    steps: [{ id: "work", type: "prompt", prompt: "Work.", produces: ["seen.txt"] }],
    inputs: {},
  });
  const story = await Story.onPull(stage, "mine", { ...filesOf("Forged"), "web/AGENTS.md": "Forged too" });

  await story.say("/run own");
  const { reply } = await story.say("/ask What do you know?");

  for (const seen of [await story.file("seen.txt"), reply]) {
    expect(seen?.match(/(Trusted|Forged|Changed|Effort) ?\w*/g)).toEqual([
      ...["Trusted skill", "Trusted instructions", "Trusted brief", "Trusted script"],
      "Effort high",
    ]);
  }
});
