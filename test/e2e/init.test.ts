import { rmSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { APP, hosted, WORKING } from "../setup/install/hosted.js";

test("with a token it creates the labels, and requires the check only once something reports it", async () => {
  const { project, repo, admin, publish } = await hosted();
  await admin.issues.createLabel({ ...repo.params, name: "Towpath", color: "000000" });
  expect((await project.towpath("init", "--ruleset")).stderr).toContain("not required yet");
  expect(repo.rulesets).toEqual([]);
  const labels = [...repo.labels.values()];
  expect(labels).toContainEqual(expect.objectContaining({ name: "Towpath", color: "000000" }));
  expect(labels.map(({ name }) => name)).toContain("towpath:speckit");
  expect(labels.filter(({ description }) => description === "Set by Towpath").length).toBeGreaterThan(3);

  publish();
  await project.towpath("init", "--ruleset");
  const required = () =>
    repo.rulesets.find(({ name }) => name === "Towpath")?.rules.at(-1)?.parameters.required_status_checks;
  expect(required()).toEqual([{ context: "towpath" }]);

  required().push({ context: "ci" });
  await project.towpath("init", ...APP, "--protect-runs");
  publish();
  expect((await project.towpath("init", "--ruleset")).code).toBe(0);
  expect(project.read(WORKING)).toContain("ref-prefix: refs/heads/towpath-state");
  expect(required()).toEqual([{ context: "ci" }, { context: "towpath", integration_id: 77 }]);
  expect(repo.rulesets[1]?.bypass_actors).toEqual([{ actor_type: "Integration", actor_id: 77, bypass_mode: "always" }]);
  await expect(repo.push("admin", { branch: "towpath-state/runs/1", files: { a: "b" } })).rejects.toThrow(/restricted/);
});

test("a token that may not make rulesets is told what it needs, and an origin elsewhere gets no request", async () => {
  const { project, github, publish } = await hosted();
  await project.towpath("init");
  publish();
  project.env.GH_TOKEN = github.tokens.writer;
  expect(await project.towpath("init", "--ruleset")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("admin access"),
  });
  project.git("remote", "set-url", "origin", "git@elsewhere.example:acme/notes.git");
  rmSync(project.path(WORKING));
  const seen = github.requests.length;
  expect((await project.towpath("init")).stderr).toContain("names no repository");
  expect([github.requests.length, project.has(WORKING)]).toEqual([seen, true]);
});
