import { symlinkSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "@jest/globals";
import { stringify } from "yaml";
import { Project, shell, workflow } from "../../cli/project.js";

function projectWith(steps, files = {}) {
  const agents = { scripted: { command: [process.execPath, resolve("test/playground/scripted-agent.mjs")] } };
  const config = stringify({ agent: "scripted", agents });
  const project = new Project({ ".github/towpath.yml": config, "w.yml": workflow(steps), ...files });
  project.env.SPECIFY_FEATURE_DIRECTORY = "specs/001-a";
  return project;
}

const asking = { id: "ask", type: "prompt", prompt: "[[other: ask]]" };

test("resuming keeps an agent's questions and the answers so far, and does not call it again", async () => {
  const project = projectWith([asking]);
  const { run_id } = await project.json("run", "w.yml");
  await project.json("answer", run_id, "1a");
  expect((await project.json("resume", run_id)).usage.calls).toBe(1);
  expect((await project.json("answer", run_id, "2b")).status).toBe("completed");
});

test("an agent that may not ask fails instead of waiting", async () => {
  const { problem } = await projectWith([{ ...asking, may_ask: false }]).json("run", "w.yml");
  expect(problem).toMatchObject({ code: "agent.bad-result", detail: expect.stringContaining("cannot stop") });
});

test("at_once narrows a fan-out", async () => {
  const step = shell("each", "mkdir busy && sleep 0.1 && rmdir busy");
  const fanOut = { id: "all", type: "fan-out", items: [1, 2, 3], max_concurrency: 3, at_once: "{{ 1 }}", step };
  expect((await projectWith([fanOut]).json("run", "w.yml")).status).toBe("completed");
});

test("a tick is never written through a link", async () => {
  const items = "{{ steps.items.output.items }}";
  const steps = [
    { id: "items", type: "checklists" },
    { id: "tick", type: "checklists", decision: { items, choice: "tick", text: "all" } },
  ];
  const files = { "specs/001-a/spec.md": "# A\n", "specs/001-a/checklists/.keep": "", "other.md": "- [ ] Mine\n" };
  const project = projectWith(steps, files);
  symlinkSync(project.path("other.md"), project.path("specs/001-a/checklists/a.md"));
  expect((await project.json("run", "w.yml")).problem.code).toBe("file.linked");
  expect(project.read("other.md")).toBe("- [ ] Mine\n");
});
