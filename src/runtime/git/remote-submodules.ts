import { mkdirSync } from "node:fs";
import { join } from "node:path";
import pLimit, { type LimitFunction } from "p-limit";
import { ProblemError } from "../../problem.js";
import { type Clock, PassingFault, retryingFaults } from "../../retry.js";
import { credentialsFor } from "./credentials.js";
import { BARE_CONFIG, type Git, layOutRepository } from "./git.js";
import { findConnectionError } from "./push-result.js";
import { connectLfs } from "./remote-lfs.js";
import type { ContentRules } from "./repository.js";
import { resolveSubmoduleUrl } from "./submodule-url.js";
import { nameStorage, readDeclarations, type Submodule, type SubmoduleSource } from "./submodules.js";

export interface RemoteSubmodulesOptions {
  url: string;
  token(): string;
  scratch: string;
  clock: Clock;
}

/** One repository that submodules come from. */
interface Store {
  git: Git;
  commits: Set<string>;
  exclusive: LimitFunction;
}

const DO_WITHOUT = "If steps need no submodule, set `checkout: { submodules: false }` in `.github/towpath.yml`.";

/** Fetches each commit of a submodule once, without its history, and only from addresses that people have approved. */
export class RemoteSubmodules implements SubmoduleSource {
  readonly folder: string;
  private readonly server: URL;
  private readonly stores = new Map<string, Store>();
  private readonly approved = new Map<string, Promise<Map<string, string>>>();

  constructor(
    private readonly git: Git,
    private readonly options: RemoteSubmodulesOptions,
    private readonly rules: ContentRules,
  ) {
    this.server = new URL(options.url);
    this.folder = join(git.dir, "submodules");
    mkdirSync(this.folder, { recursive: true });
  }

  async open(submodule: Submodule, head: string): Promise<Git | undefined> {
    if (!this.rules.settings().submodules) return undefined;
    return this.fetch({ ...submodule, url: await this.findApprovedUrl(submodule, head) }, this.options.url);
  }

  /** The work can change `.gitmodules`, so its word only chooses among the addresses that the base has. */
  private async findApprovedUrl({ path, url }: Submodule, head: string): Promise<string> {
    const commits = await this.rules.listApproved(head);
    const declarations = await Promise.all(commits.map((commit) => this.readApproved(commit)));
    const atPath = declarations.flatMap((urls) => urls.get(path) ?? []);
    const known = atPath.length > 0 ? atPath : declarations.flatMap((urls) => [...urls.values()]);
    const found = known.includes(url) ? url : atPath[0];
    if (found !== undefined) return found;
    throw new ProblemError({
      code: "submodule.unapproved",
      message: `The submodule \`${path}\` has an address that is only on this branch. Towpath fetches from those that the base branch names.`,
      next: `Add its entry to \`.gitmodules\` on the base branch. ${DO_WITHOUT}`,
    });
  }

  private readApproved(commit: string): Promise<Map<string, string>> {
    const urls = this.approved.get(commit) ?? readDeclarations(this.git, `${commit}:.gitmodules`);
    this.approved.set(commit, urls);
    return urls;
  }

  private async fetch(submodule: Submodule, parent: string): Promise<Git> {
    const url = resolveSubmoduleUrl(submodule.url, parent, this.server);
    if (!url) {
      throw new ProblemError({
        code: "submodule.address",
        message: `The address of the submodule \`${submodule.path}\` is not one that a job can fetch from.`,
        next: `Give it an HTTPS, SSH or relative URL in \`.gitmodules\`. ${DO_WITHOUT}`,
      });
    }
    const { git, commits, exclusive } = this.openStore(url.href);
    await exclusive(async () => {
      if (commits.has(submodule.commit)) return;
      await this.download(git, url, submodule);
      commits.add(submodule.commit);
      if (commits.size > 1) return;
      const { scratch } = this.options;
      connectLfs(git, { url: url.href, commit: submodule.commit, downloads: this.rules.settings().lfs, scratch });
    });
    return git;
  }

  private openStore(url: string): Store {
    const known = this.stores.get(url);
    if (known) return known;
    const git = this.git.at(join(this.folder, nameStorage(url)));
    layOutRepository(git.dir, { config: BARE_CONFIG });
    // Only people can move a submodule, so what its commit declares is approved.
    git.submodules = { open: (nested) => this.fetch(nested, url) };
    const store = { git, commits: new Set<string>(), exclusive: pLimit(1) };
    this.stores.set(url, store);
    return store;
  }

  private async download(git: Git, url: URL, submodule: Submodule): Promise<void> {
    const isHere = url.origin === this.server.origin;
    const secret = this.rules.settings().submoduleToken;
    const tokens = isHere ? [...(secret ? [() => secret] : []), this.options.token] : [undefined];
    const flags = ["--quiet", "--depth=1", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
    const args = ["fetch", ...flags, url.href, `${submodule.commit}:refs/fetched/${submodule.commit}`];
    const errors: string[] = [];
    for (const token of tokens) {
      git.settings = () => (token ? credentialsFor(url.href, token()) : {});
      const error = await retryingFaults(this.options.clock, async () => {
        const { code, stderr } = await git.attempt(args);
        const fault = code === 0 || isCommitMissing(stderr) ? undefined : findConnectionError("fetch", stderr);
        if (fault instanceof PassingFault) throw fault;
        return code === 0 ? undefined : stderr.trim();
      }).catch((fault: Error) => fault.message);
      if (error === undefined) return;
      errors.push(error);
    }
    throw explainFailure(submodule, url, { isHere, errors });
  }
}

function isCommitMissing(stderr: string): boolean {
  return /not our ref|unadvertised object/.test(stderr);
}

function explainFailure(
  { path, commit }: Submodule,
  url: URL,
  { isHere, errors }: { isHere: boolean; errors: string[] },
): ProblemError {
  const address = `\`${url.origin}${url.pathname}\``;
  const detail = [...new Set(errors)].join("\n");
  if (errors.some(isCommitMissing)) {
    return new ProblemError({
      code: "submodule.no-commit",
      message: `The submodule \`${path}\` is at the commit ${commit.slice(0, 7)}, which ${address} does not have.`,
      next: "Push that commit there, or move the submodule to one that is.",
      detail,
    });
  }
  const access = isHere
    ? "If it is private, store a token that can read it as a secret, name that under `secrets.submodules` in `.github/towpath.yml`, and run `towpath init`."
    : "Tokens go to this GitHub only, so a repository elsewhere must be public and served over HTTPS.";
  return new ProblemError({
    code: "submodule.unreadable",
    message: `The submodule \`${path}\` could not be fetched from ${address}.`,
    next: `${access} ${DO_WITHOUT}`,
    detail,
  });
}
