import { rmSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { CONFIG, faults, healthy, lines } from "../setup/doctor/findings.js";
import { APP, WORKING } from "../setup/install/hosted.js";

const ruleset = ({ admin, repo }, include: string, type: string) =>
  admin.repos.createRepoRuleset({
    ...repo.params,
    name: type,
    target: "branch",
    enforcement: "active",
    conditions: { ref_name: { include: [include], exclude: [] } },
    rules: [{ type }],
  });

test("each fault on GitHub comes with its fix", async () => {
  const place = await healthy();
  const { project, repo, admin } = place;
  delete repo.secrets.ANTHROPIC_API_KEY;
  repo.settings.actionsCanCreatePullRequests = false;
  repo.rulesets.length = 0;
  await admin.issues.deleteLabel({ ...repo.params, name: "towpath" });
  await ruleset(place, "~ALL", "required_signatures");
  await ruleset(place, "refs/heads/towpath/*", "creation");
  expect(await faults(project, "--no-test")).toEqual(
    lines(
      /^fail secrets: .*gh secret set ANTHROPIC_API_KEY --repo acme\/notes/,
      /^fail pull requests: .*settings\/actions/,
      /^warn labels: .*: towpath\./,
      /^warn rulesets: .*advisory.*--ruleset/,
      /^fail rulesets: .*pushes to towpath.*creation.*Exclude/,
      /^fail rulesets: .*signed commits.*--committer/,
      /^warn forgery/,
    ),
  );
  await project.towpath("init", "--committer", "Bot <bot@example.com>");
  const found = (await faults(project, "--no-test")).join("\n");
  expect(found).toContain("gh secret set TOWPATH_SIGNING_KEY");
  expect(found).not.toContain("requires signed commits");
});

test("each fault in the files comes with its fix", async () => {
  const { project } = await healthy();
  const job = (more: string) =>
    `{runs-on: ubuntu-latest, ${more}, steps: [{run: make, env: {A: "\${{ secrets.DEPLOY }}"}}]}`;
  project.write({
    [WORKING]: project.read(WORKING).replace("statuses: write", "statuses: read").replace("ubuntu-latest", "macos-15"),
    [CONFIG]: `workflow: spekit
test: echo broken; exit 3
roles: {reviewer: {agent: codex}}
tasks: {weekly: {title: W, schedule: 0 6 * * 1}}
packages: {web: {root: web}}
`,
    ".github/workflows/ci.yml": `name: CI
on: pull_request
jobs:
  open: ${job("name: Open")}
  guarded: ${job(`if: "!startsWith(github.head_ref, 'towpath/')"`)}
  main: ${job(`if: "github.ref == 'refs/heads/main'"`)}
`,
  });
  expect(await faults(project)).toEqual(
    lines(
      /^fail configuration: .*Did you mean "speckit"/,
      /^fail configuration: .*no folder web/,
      /^fail installation: .*"weekly".*towpath init/,
      /^warn installation: .*"CI" fails/,
      /^fail permissions: .*list statuses: write\./,
      /^fail sandbox: .*needs Linux/,
      /^warn own CI: The job "open" .*DEPLOY/,
      /^warn default branch: .*differ/,
      /^fail secrets: codex needs the secret OPENAI_API_KEY/,
      /^warn labels: .*web/,
      /^warn forgery/,
      /^fail tests: .*code 3.*broken/,
    ),
  );
});

test("with the App it says which forgeries are ruled out", async () => {
  const { project, repo } = await healthy(...APP, "--protect-runs");
  expect(await faults(project, "--no-test")).toEqual([]);
  const [runs, check] = repo.rulesets;
  runs.bypass_actors.push({ actor_type: "RepositoryRole", actor_id: 4 });
  check.rules[0].parameters.required_status_checks = [{ context: "towpath" }];
  expect(await faults(project, "--no-test")).toEqual(
    lines(/^warn forgery: .*not pinned/, /^warn forgery: .*roll a journal back/),
  );
  check.rules[0].parameters.required_status_checks = [{ context: "towpath", integration_id: 5 }];
  expect(await faults(project, "--no-test")).toContainEqual(expect.stringMatching(/^fail rulesets: .*App 5/));
});

test("what cannot be checked never passes", async () => {
  const { project, github } = await healthy();
  project.env.GH_TOKEN = github.tokens.writer;
  expect(await faults(project, "--no-test")).toContainEqual(
    expect.stringMatching(/^unknown pull requests: .*admin access/),
  );
  project.env.GH_TOKEN = "expired";
  expect(await faults(project, "--no-test")).toEqual(lines(/^fail GitHub: .*Bad credentials/));
  delete project.env.GH_TOKEN;
  expect(await faults(project, "--no-test")).toEqual(lines(/^fail GitHub: .*GH_TOKEN/));
  rmSync(project.path(WORKING));
  project.write({ [CONFIG]: "tset: a" });
  expect(await faults(project)).toEqual(lines(/^fail configuration: .*"test"/s, /^fail installation: .*towpath init/));
  expect((await project.towpath("doctor")).code).toBe(1);
});

test("the project's secrets are followed from the configuration to the job", async () => {
  const { project, repo } = await healthy();
  const found = async () =>
    (await faults(project, "--no-test")).filter((line: string) => /^\w+ (secrets|variables)/.test(line));
  project.write({ [CONFIG]: "secrets: { setup: [NPM_TOKEN, PACKAGES], test: KEY }\npass_env: BUILD\n" });
  expect(await found()).toContainEqual(expect.stringMatching(/^fail secrets: .*not given .*NPM_TOKEN.*towpath init/));

  await project.towpath("init");
  project.write({ [WORKING]: project.read(WORKING).replace("secrets.PACKAGES", "secrets.GITHUB_TOKEN") });
  repo.secrets.KEY = "made-up";
  expect(await found()).toEqual(
    lines(
      /^fail variables: PACKAGES is the job's GitHub token/,
      /^fail variables: No step .* can export BUILD/,
      /^fail secrets: .*gh secret set NPM_TOKEN --repo/,
    ),
  );
});

test("with CI as the check, set-up is still tried, and a missing test command is explained", async () => {
  const { project } = await healthy();
  project.write({ [CONFIG]: "checks: ci\nsetup: [exit 3]\n" });
  const found = (await faults(project)).filter((line: string) => /^\w+ tests:/.test(line));
  // Set-up runs only where there is a sandbox.
  expect(found).toEqual(
    lines(/^(fail .*code 3|unknown .*Set-up and the sandbox were not tried)/, /^warn .*the judge stops/),
  );
});
