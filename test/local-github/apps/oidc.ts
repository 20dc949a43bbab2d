import { randomUUID } from "node:crypto";
import { HttpError } from "../core/http.js";
import type { Hub } from "../core/hub.js";
import { ok, route, undescribed } from "../core/route.js";
import type { Run } from "../model/types.js";
import { keyPair, signJwt } from "./jwt.js";

/** Where GitHub Enterprise Server has its issuer. */
const ISSUER = "/_services/token";
const KEY = "oidc";

export function idTokenVariables(hub: Hub, jobToken: string): Record<string, string> {
  return {
    ACTIONS_ID_TOKEN_REQUEST_URL: `${hub.url}${ISSUER}/request?api-version=2.0`,
    ACTIONS_ID_TOKEN_REQUEST_TOKEN: jobToken,
  };
}

/** The OIDC token of a job in this run. `more` replaces claims. */
export function idToken(run: Run, audience: string, more: object = {}): string {
  const { repo } = run;
  const ref = `refs/heads/${run.headBranch}`;
  const now = Math.floor(Date.now() / 1000);
  const workflow = `${repo.fullName}/${run.path}@${ref}`;
  const claims = {
    jti: randomUUID(),
    iss: repo.hub.url + ISSUER,
    aud: audience,
    sub: `repo:${repo.fullName}:ref:${ref}`,
    iat: now,
    nbf: now - 300,
    exp: now + 300,
    ref,
    sha: run.headSha,
    repository: repo.fullName,
    repository_id: String(repo.id),
    run_id: String(run.id),
    run_attempt: String(run.attempts.length),
    event_name: run.event,
    workflow_ref: workflow,
    job_workflow_ref: workflow,
  };
  return signJwt({ ...claims, ...more }, keyPair(KEY).privateKey, KEY);
}

export const oidcRoutes = [
  route(`GET ${ISSUER}/.well-known/openid-configuration`, "any", "none", ({ hub }) =>
    ok({ issuer: hub.url + ISSUER, jwks_uri: `${hub.url}${ISSUER}/.well-known/jwks` }),
  ),
  route(`GET ${ISSUER}/.well-known/jwks`, "any", "none", () =>
    ok({ keys: [{ ...keyPair(KEY).publicKey.export({ format: "jwk" }), kid: KEY, alg: "RS256", use: "sig" }] }),
  ),
  route(`GET ${ISSUER}/request`, "any", "none", ({ hub, actor, query }) => {
    if (actor.kind !== "job" || actor.permissions.id_token !== "write") throw new HttpError(403, "Forbidden");
    const audience = query.audience ?? `${hub.url}/${actor.repo.owner.login}`;
    return ok({ value: idToken(actor.repo.runs.get(actor.job.runId) as Run, audience) });
  }),
].map(undescribed);
