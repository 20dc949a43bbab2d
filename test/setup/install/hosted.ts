import { afterEach, expect } from "@jest/globals";
import { Project } from "../../cli/project.js";
import { type LocalGitHubOptions, startLocalGitHub } from "../../local-github/index.js";

export const WORKING = ".github/workflows/towpath.yml";
export const APP = ["--app-url", "https://towpath.example.com", "--app-id", "77"];

const servers: Awaited<ReturnType<typeof startLocalGitHub>>[] = [];

afterEach(async () => {
  for (const github of servers.splice(0)) {
    await github.stop();
    // The local GitHub has no organisation secrets, and answers as GitHub does where there are none to list.
    expect(github.violations.filter((one) => !JSON.stringify(one).includes("organization-secrets"))).toEqual([]);
  }
});

/** Points a project's command line at a local GitHub. */
export function signIn(project: Project, github, login = "admin") {
  Object.assign(project.env, {
    GITHUB_API_URL: github.url,
    GITHUB_SERVER_URL: github.url,
    GH_TOKEN: github.tokens[login],
  });
  return project;
}

/** A clone of a repository on a local GitHub, whose events start no job. */
export async function hosted(files: Record<string, string> = {}, options: LocalGitHubOptions = {}) {
  const github = await startLocalGitHub(options);
  servers.push(github);
  github.faults.holdEvents(() => true);
  const project = signIn(new Project({ "README.md": "Notes\n", ...files }).commitAll(), github);
  const repo = await github.createRepository({ owner: "acme", name: "notes", from: project.root });
  project.git("remote", "add", "origin", repo.cloneUrl("admin"));
  /** Puts the project's files on the default branch, past any ruleset. */
  const publish = () => {
    project.git("add", "--all");
    project.git("commit", "--quiet", "--allow-empty", "--message=Install");
    project.git("--git-dir", repo.gitDir, "fetch", "--quiet", project.root, "+main:main");
  };
  return { github, repo, project, publish, admin: github.client("admin") };
}
