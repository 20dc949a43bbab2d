import { expect, test } from "@jest/globals";
import { parseConfig } from "../../src/config/read-config.js";
import { gate, scene, shell } from "../scenarios/scene.js";

const files = { "apps/web app/name": "web", "api/name": "api" };
const config = {
  setup: "echo top > .ready",
  test: "echo top",
  gates: { look: { users: ["writer"] } },
  packages: {
    web: {
      root: "./apps/web app/",
      label: "Area: Web",
      setup: "cp name .ready",
      test: "cat ../../.ready .ready",
      gates: { "*": { users: ["writer2"] } },
    },
    api: { root: "api" },
  },
};
const steps = [
  shell("tests", "{{ config.test }}"),
  shell(
    "work",
    'for f in "{{ context.package.root }}/new" api/new shared; do echo "{{ steps.tests.output.stdout }} {{ context.feature_dir }}" > "$f"; done',
  ),
  gate("look"),
];

test("a label chooses the package's folder, commands and approvers, for the whole run", async () => {
  const story = await scene({ steps, files, config, issue: { labels: ["area: web"] } });
  await story.label();
  expect(await story.file("apps/web app/new")).toMatch(/^top\nweb apps\/web app\/specs\/001-/);
  const { head } = await story.pull();
  expect(story.git("diff", "--name-only", "main", head.sha).trim().split("\n")).toEqual(["apps/web app/new", "shared"]);

  await story.as("writer").issues.removeLabel({ ...story.params, issue_number: story.issue, name: "area: web" });
  await story.configure({ packages: {} });
  expect((await story.say("/approve")).reply).toContain("Only `writer2`");
  await story.say("/approve", "writer2");
  expect((await story.checks()).towpath).toBe("success");
});

test("two packages' labels are refused by name, and the request is kept", async () => {
  const story = await scene({ steps: [gate("look")], files, config, issue: { labels: ["area: web", "api"] } });
  await story.label();
  expect(await story.last()).toMatch(/Area: Web.*api.*package.ambiguous/s);
  await story.as("writer").issues.removeLabel({ ...story.params, issue_number: story.issue, name: "api" });
  await story.say("/retry");
  expect(await story.last()).toContain("writer2");
});

test.each(["../x", "a/../../x", "/etc", "packages/*", "-x", "a\\b"])("the root %s is refused", (root) => {
  expect(parseConfig(JSON.stringify({ packages: { a: { root } } }))).toMatchObject({
    problem: { code: "config.invalid" },
  });
});

test("/retry keeps the run in its package", async () => {
  const packages = (test: string) => ({ api: { root: "api", test } });
  const own = [shell("tests", "{{ config.test }}"), gate("look")];
  const story = await scene({ steps: own, files, config: { packages: packages("false") }, issue: { labels: ["api"] } });
  await story.label();
  await story.configure({ packages: packages("cp name tested") });
  await story.say("/retry");
  expect(await story.file("api/tested")).toBe("api");
});
