import { COMMITTER, COMMITTER_VARIABLE, SIGNING_KEY_SECRET } from "../../config/committer.js";
import { CONFIG_PATH } from "../../config/config.js";
import { ifMissing } from "../../github/client/api.js";
import { projectIntegration } from "../../workflow/registry.js";
import { asking, type Connection } from "../connection.js";
import { missingLabels, wantedLabels } from "../install/labels.js";
import { actionMarker, WORKING_FILE, WORKING_PATH } from "../install/layout.js";
import { listProjectSecrets } from "../install/project-secrets.js";
import { keyNeeds } from "../install/secrets.js";
import { type Diagnosis, failure, ok, unless, warning } from "./finding.js";
import type { Project } from "./project.js";
import { checkProjectSecret, findSecretBehind } from "./variables.js";

export async function checkDefaultBranch({ working, where }: Project, github: Connection): Promise<Diagnosis[]> {
  const { api, defaultBranch, url } = github;
  const { octokit, repo } = api;
  const push = `Commit .github, and push or merge it to ${defaultBranch}.`;
  if (!github.working) return [failure(`${defaultBranch} has no Towpath job in ${WORKING_PATH}.`, push)];
  const read = (path: string): Promise<string | undefined> =>
    octokit.repos
      .getContent({ ...repo, path, mediaType: { format: "raw" } })
      .then(({ data }) => String(data), ifMissing);
  const { uses } = github.working;
  const [config, action, workflow] = await asking(
    "read the default branch",
    "read access to contents and Actions",
    Promise.all([
      read(CONFIG_PATH),
      uses.startsWith("./") ? read(actionMarker(uses)) : uses,
      octokit.actions.getWorkflow({ ...repo, workflow_id: WORKING_FILE }).catch(ifMissing),
    ]),
  );
  const plain = (text = ""): string => text.replace(/^\uFEFF|\r/g, "");
  const differs =
    JSON.stringify(github.working) !== JSON.stringify(working) ||
    plain(config) !== plain(where.project.read(CONFIG_PATH));
  return unless(
    [
      action === undefined && failure(`${defaultBranch} has no action in ${uses}.`, push),
      workflow?.data.state !== "active" &&
        failure(`The workflow is ${workflow?.data.state ?? "unknown to Actions"}.`, `Enable it at ${url}/actions.`),
      differs && warning(`Runs use ${defaultBranch}, whose Towpath files differ from the ones checked here.`, push),
    ],
    `${defaultBranch} has these files, and the workflow is active.`,
  );
}

export async function checkSecrets({ config, where, working }: Project, github: Connection): Promise<Diagnosis[]> {
  const needs = keyNeeds(config, projectIntegration(where.project));
  const { [SIGNING_KEY_SECRET]: signingKey, [COMMITTER_VARIABLE]: committer = "" } = working.env;
  if (signingKey) needs.push({ agent: "Signing", secrets: [SIGNING_KEY_SECRET] });
  if (needs.length === 0 && listProjectSecrets(config).length === 0) return [ok("No agent needs a key.")];
  const stored = await asking(
    "list the secrets",
    "read access to secrets",
    secretNames(github, working.job.environment),
  );
  const verdicts = needs.map(({ agent, secrets }) => {
    if (secrets.length === 0)
      return failure(`No key fits the model of ${agent}.`, "Begin the model's name with its vendor, as in anthropic/.");
    const passed = secrets.flatMap((variable) => findSecretBehind(working.env[variable]) ?? []);
    const held = passed.find((name) => stored.has(name));
    if (held) return ok(`${agent} has ${held}.`);
    return passed.length > 0
      ? failure(
          `${agent} needs the secret ${passed.join(" or ")}.`,
          `gh secret set ${passed[0]} --repo ${github.fullName}`,
        )
      : failure(
          `${agent} needs ${secrets.join(" or ")}, which the job is not given.`,
          `Add \`${secrets[0]}: \${{ secrets.${secrets[0]} }}\` under the action's \`env:\` in ${WORKING_PATH}.`,
        );
  });
  if (signingKey && !COMMITTER.test(committer) && !committer.includes("${{"))
    verdicts.push(
      failure(
        "GitHub verifies a signature only for the key's owner.",
        'Run `towpath init --committer "Name <email>"`.',
      ),
    );
  return [...verdicts, ...listProjectSecrets(config).map((name) => checkProjectSecret(name, working, stored, github))];
}

async function secretNames(
  { api: { octokit, repo } }: Connection,
  environment: string | { name: string } | undefined,
): Promise<Set<string>> {
  const all = { ...repo, per_page: 100 };
  const environment_name = typeof environment === "object" ? environment.name : environment;
  const lists = await Promise.all([
    octokit.paginate(octokit.actions.listRepoSecrets, all),
    // A person's repository has no organisation to ask.
    octokit
      .paginate(octokit.actions.listRepoOrganizationSecrets, all)
      .catch((error) => (error.status === 422 ? [] : ifMissing(error))),
    environment_name
      ? octokit.paginate(octokit.actions.listEnvironmentSecrets, { ...all, environment_name }).catch(ifMissing)
      : [],
  ]);
  return new Set(lists.flatMap((list) => list ?? []).map(({ name }) => name.toUpperCase()));
}

export async function checkPullRequests({ working }: Project, { api, url }: Connection): Promise<Diagnosis[]> {
  if (working.appUrl) return [ok("The App opens the pull requests.")];
  const request = api.octokit.actions.getGithubActionsDefaultWorkflowPermissionsRepository(api.repo);
  const { data } = await asking("read the Actions settings", "admin access to the repository", request);
  const fix = `Turn on "Allow GitHub Actions to create and approve pull requests" at ${url}/settings/actions.`;
  return unless(
    [!data.can_approve_pull_request_reviews && failure("Actions may not open pull requests.", fix)],
    "Actions may open pull requests.",
  );
}

export async function checkLabels({ config, where }: Project, { api }: Connection): Promise<Diagnosis[]> {
  const missing = await asking(
    "list the labels",
    "read access to issues",
    missingLabels(api, wantedLabels(config, where)),
  );
  const names = missing.map(({ name }) => name).join(", ");
  return unless(
    [missing.length > 0 && warning(`These labels do not exist: ${names}.`, "Run `towpath init` with a token.")],
    "The labels exist.",
  );
}
