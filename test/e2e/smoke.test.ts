import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test } from "@jest/globals";
import { startLocalGitHub } from "../local-github/index.js";
import { assumptions } from "../smoke/assumptions.js";
import { PROBES } from "../smoke/probes/index.js";

let github: Awaited<ReturnType<typeof startLocalGitHub>>;
let repo: Awaited<ReturnType<typeof github.createRepository>>;

beforeEach(async () => {
  github = await startLocalGitHub();
  repo = await github.createRepository({ owner: "acme", name: "scratch", from: "test/playground/sample" });
  writeFileSync(join(github.folder, "token"), `${github.tokenOf("admin")}\n`);
});

afterEach(() => github.stop());

function smoke(...more: string[]) {
  const args = ["--import", "tsx", "test/smoke/main.ts", "--api-url", github.url, "--repo", "acme/scratch", ...more];
  return new Promise<{ code: unknown; output: string }>((resolve) =>
    execFile(process.execPath, args, { env: { PATH: process.env.PATH } }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, output: stdout + stderr }),
    ),
  );
}

const withToken = (...more: string[]) => smoke("--token-file", join(github.folder, "token"), ...more);

test("the smoke test reports what holds, what differs and what it could not probe, and cleans up", async () => {
  github.addTeam("acme", "core", ["admin"]);
  github.faults.onRequest({ job: true, path: "/statuses/" }, { status: 422 });
  const before = repo.branchTip("main") as string;
  const { code, output } = await withToken("--team", "acme/core");

  const outcomes = [...output.matchAll(/^(holds|differs|not probed) +([\w-]+)/gm)];
  expect(outcomes.map(([, , id]) => id)).toEqual(PROBES.map(({ id }) => id));
  expect(outcomes.flatMap(([, outcome, id]) => (outcome === "holds" ? [] : `${id} ${outcome}`))).toEqual([
    "word-joiner not probed",
    "node not probed",
    "status-text differs",
  ]);
  expect(output).toMatch(/No probe can check these:[\s\S]*Push protection/);
  expect(code).toBe(1);

  await github.settled();
  expect(repo.git.refs("refs/").flatMap(([ref]) => (ref.startsWith("refs/pull/") ? [] : ref))).toEqual([
    "refs/heads/main",
  ]);
  expect(repo.git.commit(repo.branchTip("main") as string)?.tree).toBe(repo.git.commit(before)?.tree);
  expect(repo.issues.map(({ state }) => state)).toEqual(["closed", "closed", "closed"]);
  expect((await github.client("admin").issues.listLabelsForRepo(repo.params)).data).toEqual([]);
  expect(github.violations).toEqual([]);
});

test("it writes nothing without a token of its own, or to a repository that is in use", async () => {
  await github.client("writer").issues.create({ ...repo.params, title: "Real work" });
  github.requests.length = 0;
  expect((await smoke()).output).toContain("--token-file");
  expect(await withToken()).toEqual({ code: 2, output: expect.stringContaining("Use a new scratch repository.") });
  expect(github.requests.filter(({ kind, method }) => kind !== "git" && method !== "GET")).toEqual([]);
});

test("each assumption on the page has a probe or a check by hand, and each probe an assumption", () => {
  const listed = assumptions();
  expect(listed.filter(({ probes, byHand }) => probes.length === 0 && !byHand)).toEqual([]);
  expect(new Set(listed.flatMap(({ probes }) => probes))).toEqual(new Set(PROBES.map(({ id }) => id)));
});
