import { setTimeout as sleep } from "node:timers/promises";
import { type Api, createApi, ifMissing, statusOfError } from "../github/client/api.js";
import { RateLimited } from "../github/client/rate-limit.js";
import { type Problem, ProblemError } from "../problem.js";
import type { Clock } from "../retry.js";
import type { Env } from "../runtime/git/git.js";
import { type WorkingJob, workingJobIn } from "./install/actions-files.js";
import { WORKING_PATH } from "./install/layout.js";

/** A person's access to one repository on GitHub, from their own computer. */
export interface Connection {
  api: Api;
  token: string;
  env: Env;
  fullName: string;
  /** The repository's page. */
  url: string;
  defaultBranch: string;
  /** Towpath's job on the default branch, if it is there. */
  working?: WorkingJob;
}

export interface RepositoryTarget {
  env: Env;
  /** `owner/name`, or the repository's address. */
  repo?: string;
  /** The address of the project's remote, for when no repository is named. */
  origin?: string;
}

const CLOCK: Clock = { now: () => new Date(), sleep: (milliseconds) => sleep(milliseconds) };

/** Says what is missing when there is no token or no repository. Throws when GitHub turns them down. */
export async function connect({ env, repo, origin }: RepositoryTarget): Promise<Connection | { problem: Problem }> {
  const { server, apiUrl } = addressesIn(env);
  const fullName = repo && /^[\w.-]+\/[\w.-]+$/.test(repo) ? repo : nameAt(server, repo ?? origin ?? "");
  if (!fullName) {
    const message = `${repo ? `"${repo}"` : "The remote `origin`"} names no repository on ${server}.`;
    const next = "Give --repo owner/name. For GitHub Enterprise, set GH_HOST to its host.";
    if (repo) throw new ProblemError({ code: "github.no-repository", message, next });
    return { problem: { code: "github.no-repository", message, next } };
  }
  const token = env.GH_TOKEN?.trim() || env.GITHUB_TOKEN?.trim();
  if (!token) {
    const next = "Set GH_TOKEN or GITHUB_TOKEN, for example with `export GH_TOKEN=$(gh auth token)`.";
    return { problem: { code: "github.no-token", message: "There is no GitHub token.", next } };
  }
  const graphqlUrl = `${apiUrl.replace(/\/v3$/, "")}/graphql`;
  const api = createApi({ token: () => token, fullName, apiUrl, graphqlUrl, clock: CLOCK });
  const { data } = await asking(`read ${fullName}`, "read access to it", api.octokit.repos.get(api.repo));
  const request = api.octokit.repos.getContent({ ...api.repo, path: WORKING_PATH, mediaType: { format: "raw" } });
  const file = await asking(`read ${WORKING_PATH}`, "read access to contents", request.catch(ifMissing));
  return {
    api,
    token,
    env,
    fullName,
    url: `${server}/${data.full_name}`,
    defaultBranch: data.default_branch,
    working: workingJobIn(file && String(file.data)),
  };
}

/** Turns a failed request into a problem that says what was tried, and what the token needs for it. */
export async function asking<T>(to: string, needs: string, request: Promise<T>): Promise<T> {
  try {
    return await request;
  } catch (error) {
    if (error instanceof RateLimited) throw new ProblemError(error.toProblem("Give the command again then."));
    const status = statusOfError(error);
    if (status === undefined) throw error;
    throw new ProblemError({
      code: status >= 500 ? "github.unreachable" : "github.refused",
      message: `Could not ${to}: ${(error as Error).message}`,
      next: status >= 500 ? "Check the network, and give the command again." : `Use a valid token that has ${needs}.`,
    });
  }
}

function addressesIn(env: Env): { server: string; apiUrl: string } {
  const given = (name: string): string | undefined => {
    const text = env[name]?.trim().replace(/\/+$/, "");
    const url = text && (text.includes("://") ? text : `https://${text}`);
    if (!url || URL.canParse(url)) return url || undefined;
    const next = "Set it to an address such as https://github.example.com, or unset it.";
    throw new ProblemError({ code: "github.bad-address", message: `${name} is not an address.`, next });
  };
  const api = given("GITHUB_API_URL");
  const ofApi = api?.replace(/\/api\/v3$/, "").replace("://api.", "://");
  const server = given("GITHUB_SERVER_URL") ?? given("GH_HOST") ?? ofApi ?? "https://github.com";
  const inCloud = /^github\.com$|\.ghe\.com$/.test(new URL(server).hostname);
  return { server, apiUrl: api ?? (inCloud ? server.replace("://", "://api.") : `${server}/api/v3`) };
}

/** Only an address on the configured server counts, so a remote cannot choose where the token goes. */
function nameAt(server: string, address: string): string | undefined {
  const url = address.includes("://") ? address : `ssh://${address.replace(/:\/?/, "/")}`;
  if (!URL.canParse(url)) return undefined;
  const { hostname, pathname } = new URL(url);
  if (hostname.toLowerCase().replace(/^(ssh|www)\./, "") !== new URL(server).hostname) return undefined;
  return /^\/([\w.-]+\/[\w.-]+?)(\.git)?\/?$/.exec(pathname)?.[1];
}
