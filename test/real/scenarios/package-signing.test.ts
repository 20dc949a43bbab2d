import { execFileSync } from "node:child_process";
import { expect, test } from "@jest/globals";
import { Project } from "../../cli/project.js";
import { gate, scene, shell } from "../../scenarios/scene.js";
import { jobPath } from "../tools.js";

const install = { committer: "Acme Bot <bot@example.com>" };

function keyPair(passphrase = "") {
  const folder = new Project();
  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", passphrase, "-f", folder.path("key")], { env: folder.env });
  folder.write({ signers: `bot@example.com ${folder.read("key.pub")}` });
  return { key: folder.read("key"), signers: folder.path("signers") };
}

test("with a signing key, commits pass a signed-commits rule, and the sandbox never has the key", async () => {
  const { key, signers } = keyPair();
  const look =
    'env > env.txt; cat /proc/*/environ >> env.txt; ls "$(cat "$(git rev-parse --git-dir)/objects/info/alternates")/.." > seen.txt';
  const story = await scene({
    steps: [shell("first", "echo a > a.txt"), shell("look", look), gate("last")],
    config: { sandbox: true },
    install,
    secrets: { TOWPATH_SIGNING_KEY: key.trim().replaceAll("\n", "\r\n") },
  });
  story.stage.github.runnerEnv.PATH = jobPath();
  await story.as("admin").repos.createRepoRuleset({
    ...story.params,
    name: "Signed",
    enforcement: "active",
    conditions: { ref_name: { include: ["~ALL"], exclude: [] } },
    rules: [{ type: "required_signatures" }],
  });
  await story.label();
  const { head } = await story.pull();
  const log = ["log", "--format=%G? %cn <%ce>", `main..${head.sha}`, "refs/towpath/runs/1"];
  const commits = story
    .git("-c", `gpg.ssh.allowedSignersFile=${signers}`, ...log)
    .trim()
    .split("\n");
  expect(commits.length).toBeGreaterThan(3);
  expect(new Set(commits)).toEqual(new Set([`G ${install.committer}`]));
  expect(await story.file("env.txt")).toContain("PATH=");
  expect(await story.file("env.txt")).not.toMatch(/SIGNING|PRIVATE KEY/);
  // Of the job's own folder, a step sees only its work tree and the objects that it borrows.
  expect((await story.file("seen.txt")).trim()).toBe("files\nobjects");
});

test("a key with a passphrase fails the job before any agent is called", async () => {
  const story = await scene({ install, secrets: { TOWPATH_SIGNING_KEY: keyPair("made-up").key }, mayFail: true });
  await story.label();
  expect(story.stage.github.jobs[0].log).toContain("has no passphrase");
  expect(story.stage.agentCalls()).toEqual([]);
});
