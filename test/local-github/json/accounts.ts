import type { Hub } from "../core/hub.js";
import type { Repository } from "../model/repository.js";
import type { App, User } from "../model/types.js";

export type Json = Record<string, any>;

export function nodeId(kind: string, id: number | string): string {
  return `${kind}_${id}`;
}

export function userJson({ url }: Hub, user: User): Json {
  const name = encodeURIComponent(user.login);
  const self = `${url}/users/${name}`;
  return {
    login: user.login,
    id: user.id,
    node_id: nodeId("U", user.id),
    type: user.type,
    site_admin: false,
    gravatar_id: "",
    url: self,
    html_url: `${url}/${name}`,
    avatar_url: `${url}/avatars/${user.id}`,
    events_url: `${self}/events{/privacy}`,
    followers_url: `${self}/followers`,
    following_url: `${self}/following{/other_user}`,
    gists_url: `${self}/gists{/gist_id}`,
    organizations_url: `${self}/orgs`,
    received_events_url: `${self}/received_events`,
    repos_url: `${self}/repos`,
    starred_url: `${self}/starred{/owner}{/repo}`,
    subscriptions_url: `${self}/subscriptions`,
  };
}

export function appJson(hub: Hub, app: App | undefined): Json | null {
  if (!app) return null;
  const page = `${hub.url}/apps/${app.slug}`;
  return {
    id: app.id,
    node_id: nodeId("A", app.id),
    slug: app.slug,
    name: app.slug,
    owner: userJson(hub, app.user),
    description: null,
    external_url: page,
    html_url: page,
    created_at: "2020-01-01T00:00:00Z",
    updated_at: "2020-01-01T00:00:00Z",
    permissions: {},
    events: [],
  };
}

/** Members of the organisation are private, so their association says nothing of their role. */
export function association(repo: Repository, user: User): string {
  if (user === repo.owner) return "OWNER";
  return repo.roles.has(user.login) && repo.roleOf(user) !== "none" ? "COLLABORATOR" : "NONE";
}

const LINKS = `archive assignees blobs branches collaborators comments commits compare contents contributors deployments
  downloads events forks git_commits git_refs git_tags hooks issue_comment issue_events issues keys labels languages merges
  milestones notifications pulls releases stargazers statuses subscribers subscription tags teams trees`.split(/\s+/);
const COUNTS = "forks forks_count size stargazers_count watchers watchers_count network_count subscribers_count";
const FEATURES_OFF = "has_projects has_wiki has_pages has_discussions has_downloads archived disabled";
const constantParts = new WeakMap<Repository, Json>();

function constantPart(repo: Repository): Json {
  const json = constantParts.get(repo) ?? {
    id: repo.id,
    node_id: nodeId("R", repo.id),
    name: repo.name,
    full_name: repo.fullName,
    owner: userJson(repo.hub, repo.owner),
    fork: repo.parent !== undefined,
    url: repo.apiUrl,
    html_url: repo.htmlUrl,
    svn_url: repo.htmlUrl,
    ...Object.fromEntries([
      ...["clone_url", "git_url", "ssh_url"].map((key) => [key, `${repo.htmlUrl}.git`]),
      ...LINKS.map((link) => [`${link}_url`, `${repo.apiUrl}/${link}`]),
      ...COUNTS.split(" ").map((key) => [key, 0]),
      ...FEATURES_OFF.split(" ").map((key) => [key, false]),
      ...["homepage", "language", "mirror_url", "license"].map((key) => [key, null]),
      ...["created_at", "updated_at", "pushed_at"].map((key) => [key, repo.createdAt]),
    ]),
    has_issues: true,
    topics: [],
    allow_merge_commit: true,
    allow_squash_merge: true,
    allow_rebase_merge: false,
  };
  constantParts.set(repo, json);
  return json;
}

export function repositoryJson(repo: Repository): Json {
  const { settings } = repo;
  const open = repo.issues.filter(({ state }) => state === "open").length;
  return {
    ...constantPart(repo),
    description: settings.description,
    private: settings.private,
    visibility: settings.private ? "private" : "public",
    default_branch: repo.defaultBranch,
    allow_auto_merge: settings.allowAutoMerge,
    delete_branch_on_merge: settings.deleteBranchOnMerge,
    open_issues: open,
    open_issues_count: open,
  };
}
