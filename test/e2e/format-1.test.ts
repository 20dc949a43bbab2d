import { cpSync, readdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "@jest/globals";
import { Project } from "../cli/project.js";
import { SCRIPTED_AGENT } from "../playground/scripted/files.js";
import { BASE_FILES, CASES } from "../runtime/journal/stored-cases.js";

const FIXTURES = resolve("test/fixtures/format-1");

test.each(CASES)("a paused run of $id in format 1 resumes and completes", async ({ id, files, rest, play }) => {
  const project = new Project({ ...BASE_FILES, ...files }).commitAll();
  project.env.AGENT = SCRIPTED_AGENT;
  writeFileSync(join(project.env.HOME, "play.json"), JSON.stringify(play ?? {}));
  cpSync(join(FIXTURES, id), project.root, { recursive: true });
  const [run] = readdirSync(project.path(".specify/workflows/runs"));

  const statuses = [(await project.json("status", run)).status];
  for (const [verb, ...words] of rest) statuses.push((await project.json(verb, run, ...words)).status);
  expect(statuses).toEqual([...rest.map(() => "paused"), "completed"]);
});

test("a spec that is edited in a run of format 1 is approved again, and has the plan revised", async () => {
  const project = new Project({ ...BASE_FILES, ...CASES.find(({ id }) => id === "speckit")?.files }).commitAll();
  project.env.AGENT = SCRIPTED_AGENT;
  cpSync(join(FIXTURES, "speckit"), project.root, { recursive: true });
  const [run] = readdirSync(project.path(".specify/workflows/runs"));
  await project.json("approve", run);
  const spec = `specs/${readdirSync(project.path("specs"))[0]}/spec.md`;
  project.write({ [spec]: `${project.read(spec)}Edited.\n` });
  expect((await project.towpath("approve", run)).stdout).toMatch(/revised: "Write the plan".*Gate review-spec/s);
});
