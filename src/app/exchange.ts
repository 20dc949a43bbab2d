import { createRemoteJWKSet, errors, type JWTVerifyGetKey, jwtVerify } from "jose";
import * as z from "zod/mini";
import { ifMissing, isRefusal, statusOfError } from "../github/client/api.js";
import type { Grant } from "../github/client/grant.js";
import { WORKING_PATH } from "../setup/install/layout.js";
import type { GitHubApp } from "./github-app.js";
import type { Repositories } from "./repositories.js";

export type Exchanged = { status: 200; body: Grant } | { status: 401 | 403; body: { message: string } };

const JOB_PERMISSIONS = {
  actions: "write",
  checks: "write",
  contents: "write",
  issues: "write",
  members: "read",
  pull_requests: "write",
  statuses: "read",
};

/** A pull request's or a branch's own files run on other events. */
const JOB_EVENTS = ["workflow_dispatch", "schedule"];

const claimsSchema = z.object({
  repository: z.string().check(z.regex(/^[\w.-]+\/[\w.-]+$/)),
  repository_id: z.coerce.number(),
  run_id: z.coerce.number(),
  run_attempt: z.coerce.number(),
  event_name: z.string(),
  ref: z.string(),
  workflow_ref: z.string(),
  job_workflow_ref: z.optional(z.string()),
});

/** Trades a job's OIDC token for what it needs to act as the App in its own repository. */
export class Exchange {
  private keys?: JWTVerifyGetKey;

  constructor(
    private readonly app: GitHubApp,
    private readonly repositories: Repositories,
  ) {}

  async grant(idToken: string): Promise<Exchanged> {
    const { app } = this;
    const expected = { issuer: app.settings.issuer, audience: app.url, algorithms: ["RS256"], clockTolerance: 30 };
    let claims: z.infer<typeof claimsSchema>;
    try {
      const { payload } = await jwtVerify(idToken, await this.issuerKeys(), { ...expected, requiredClaims: ["exp"] });
      claims = claimsSchema.parse(payload);
    } catch (error) {
      const invalid = error instanceof z.core.$ZodError || error instanceof errors.JOSEError;
      // A plain JOSEError is the issuer's failure to answer.
      if (!invalid || error instanceof errors.JWKSTimeout || error.constructor === errors.JOSEError) throw error;
      const message = `This is not an OIDC token from ${expected.issuer} for the audience ${app.url}: ${error.message}`;
      return { status: 401, body: { message } };
    }
    const { repository: fullName, repository_id: id, ref, workflow_ref, job_workflow_ref = workflow_ref } = claims;
    const workflow = `${fullName}/${WORKING_PATH}@${ref}`;
    if (workflow_ref !== workflow || job_workflow_ref !== workflow) return denied(`Only ${WORKING_PATH} is served.`);
    if (!JOB_EVENTS.includes(claims.event_name))
      return denied(`Only ${JOB_EVENTS.join(" and ")} are served. Run \`towpath init\` to remove other triggers.`);

    const [owner = "", repo = ""] = fullName.split("/");
    const found = await app.octokit.rest.apps.getRepoInstallation({ owner, repo }).catch(ifMissing);
    if (!found) return denied(`The App is not installed in ${fullName}.`);
    const installed = { installation: found.data.id, id, fullName };
    try {
      const { octokit } = await this.repositories.apiFor(installed);
      const run = { owner, repo, run_id: claims.run_id, attempt_number: claims.run_attempt };
      const [{ data: now }, { data: job }] = await Promise.all([
        octokit.repos.get({ owner, repo }),
        octokit.actions.getWorkflowRunAttempt(run),
      ]);
      if (now.id !== id) return denied(`The token is for another repository than ${fullName}.`);
      if (ref !== `refs/heads/${now.default_branch}`) return denied("Only the default branch is served.");
      if (job.status === "completed") return denied("The token's job has ended.");
      // A personal account has no members, and asking for a permission that was not granted fails the request.
      const granted = Object.entries(JOB_PERMISSIONS).filter(([name]) => name in found.data.permissions);
      const token = await app.tokenFor(installed, Object.fromEntries(granted));
      return { status: 200, body: { ...token, bot: app.bot, app: app.identityIn(installed) } };
    } catch (error) {
      if (statusOfError(error) === 401) this.repositories.forget(installed);
      if (!isRefusal(error)) throw error;
      return denied(`GitHub refused the App's request for ${fullName}: ${(error as Error).message}`);
    }
  }

  /** An enterprise's own issuer keeps its keys elsewhere, so their address is asked for. */
  private async issuerKeys(): Promise<JWTVerifyGetKey> {
    if (this.keys) return this.keys;
    const address = `${this.app.settings.issuer}/.well-known/openid-configuration`;
    const response = await fetch(address, { signal: AbortSignal.timeout(10_000) });
    if (!response.ok) throw new Error(`${address} answered ${response.status}`);
    this.keys = createRemoteJWKSet(new URL(((await response.json()) as { jwks_uri: string }).jwks_uri));
    return this.keys;
  }
}

function denied(message: string): Exchanged {
  return { status: 403, body: { message } };
}
