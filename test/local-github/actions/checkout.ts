import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { git } from "../git/command.js";
import type { HostedRepository } from "../hosted-repository.js";

/** What actions/checkout leaves behind: a shallow clone, without blobs when it is sparse. */
export async function checkout(
  repo: HostedRepository,
  workspace: string,
  inputs: Record<string, string | undefined>,
  fallback: { ref: string; sha: string; token: string },
): Promise<void> {
  const folder = resolve(workspace, inputs.path ?? "");
  const sha = inputs.ref ? repo.resolve(inputs.ref) : fallback.sha;
  if (!sha) throw new Error(`A branch or tag with the name '${inputs.ref}' could not be found`);
  const name = (inputs.ref || fallback.ref).replace(/^refs\/heads\//, "");
  const branch = repo.branchTip(name) ? name : undefined;
  const sparse = (inputs["sparse-checkout"] ?? "")
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
  const depth = Number(inputs["fetch-depth"] ?? 1);
  mkdirSync(folder, { recursive: true });
  await git(folder, ["init", "-q", "--template=", "--initial-branch=master"]);
  const config = join(folder, ".git", "config");
  const remote = `[remote "origin"]\n\turl = ${repo.htmlUrl}\n\tfetch = +refs/heads/*:refs/remotes/origin/*\n`;
  appendFileSync(config, `${remote}[gc]\n\tauto = 0\n`);

  // Objects come straight from disk, which is quicker and keeps the runner's own traffic out of the request log.
  const settings = [`url.file://${repo.gitDir}.insteadOf=${repo.htmlUrl}`, "maintenance.auto=false", "core.fsync=none"];
  const run = (...args: string[]): Promise<Buffer> =>
    git(folder, [...settings.flatMap((setting) => ["-c", setting]), ...args]);
  const wanted =
    depth > 0 ? [branch ? `+${sha}:refs/remotes/origin/${branch}` : sha] : ["+refs/heads/*:refs/remotes/origin/*", sha];
  const limits = [...(depth > 0 ? [`--depth=${depth}`] : []), ...(sparse.length > 0 ? ["--filter=blob:none"] : [])];
  await run("fetch", "-q", "--no-tags", ...limits, "origin", ...wanted);
  if (sparse.length > 0) {
    await run(
      "sparse-checkout",
      "set",
      inputs["sparse-checkout-cone-mode"] === "false" ? "--no-cone" : "--cone",
      ...sparse,
    );
  }
  await run("checkout", "-q", "--force", ...(branch ? ["-B", branch] : ["--detach"]), sha);
  if (inputs["persist-credentials"] !== "false") {
    const basic = Buffer.from(`x-access-token:${inputs.token ?? fallback.token}`).toString("base64");
    const credentials = join(folder, ".git", "credentials.config");
    writeFileSync(credentials, `[http "${repo.hub.url}/"]\n\textraheader = AUTHORIZATION: basic ${basic}\n`);
    appendFileSync(config, "[include]\n\tpath = credentials.config\n");
  }
}
