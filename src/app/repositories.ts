import { setTimeout as sleep } from "node:timers/promises";
import { Lru } from "toad-cache";
import { type Api, createApi, ifMissing } from "../github/client/api.js";
import { SHARED_ADDRESSES } from "../github/client/shared-reads.js";
import type { AppIdentity, ThreadServices } from "../github/services.js";
import type { Clock } from "../retry.js";
import { folderProject } from "../runtime/journal/folder-project.js";
import { workingJobIn } from "../setup/install/actions-files.js";
import { WORKING_FILE, WORKING_PATH } from "../setup/install/layout.js";
import { ApiRepository } from "./api-repository.js";
import type { GitHubApp, Installed } from "./github-app.js";
import { transport } from "./transport.js";

export interface AppServices extends ThreadServices {
  repository: ApiRepository;
  app: AppIdentity;
}

const CLOCK: Clock = { now: () => new Date(), sleep: (milliseconds) => sleep(milliseconds) };
const MAX_REPOSITORIES = 5000;
const WORKFLOW_TRUSTED_MS = 60_000;
/** GitHub's limits are renewed within the hour, and a server's waiting costs nothing. */
const LONGEST_WAIT_MS = 61 * 60_000;
/** The App never edits a pull request, and may have to locate a thread several times for one event. */
const APP_SHARED_ADDRESSES = [...SHARED_ADDRESSES, /\/pulls\/\d+$/];

/** The App's way into each repository. What it remembers only saves requests. */
export class Repositories {
  private readonly tokens = new Lru<{ token: Promise<string>; until: number }>(MAX_REPOSITORIES);
  private readonly prefixes = new Lru<string>(MAX_REPOSITORIES, WORKFLOW_TRUSTED_MS);

  constructor(
    private readonly app: GitHubApp,
    private readonly catalogFolder: string,
  ) {}

  async apiFor(installed: Installed): Promise<Api> {
    const { apiUrl } = this.app.settings;
    const token = await this.tokenFor(installed);
    const graphqlUrl = `${apiUrl.replace(/\/v3$/, "")}/graphql`;
    return createApi({
      token: () => token,
      fullName: installed.fullName,
      apiUrl,
      graphqlUrl,
      clock: CLOCK,
      fetch: transport,
      longestWaitMs: LONGEST_WAIT_MS,
      sharedAddresses: APP_SHARED_ADDRESSES,
    });
  }

  /** Undefined unless the repository's workflow names this App. One that runs without it hears events by itself. */
  async servicesFor(
    installed: Installed,
    defaultBranch: string,
    log: (line: string) => void,
  ): Promise<AppServices | undefined> {
    const { app, catalogFolder } = this;
    const api = await this.apiFor(installed);
    const refPrefix = this.prefixes.get(installed.id) ?? (await this.readPrefix(installed, api));
    if (refPrefix === undefined) {
      log(`${WORKING_PATH} does not have \`app-url: ${app.url}\`, so the event is ignored.`);
      return undefined;
    }
    return {
      api,
      repository: new ApiRepository(api),
      clock: CLOCK,
      workflowFile: WORKING_FILE,
      url: `${app.settings.serverUrl}/${installed.fullName}`,
      defaultBranch,
      refPrefix,
      bot: app.bot,
      app: app.identityIn(installed),
      catalog: { files: folderProject(catalogFolder), folder: catalogFolder },
      secrets: [],
      log,
    };
  }

  forget({ id }: Installed): void {
    this.tokens.delete(id);
    this.prefixes.delete(id);
  }

  private tokenFor(installed: Installed): Promise<string> {
    const known = this.tokens.get(installed.id);
    if (known && Date.now() < known.until) return known.token;
    const fresh = {
      until: Number.POSITIVE_INFINITY,
      token: this.app.tokenFor(installed).then(({ token, seconds }) => {
        fresh.until = Date.now() + seconds * 500;
        return token;
      }),
    };
    fresh.token.catch(() => this.forget(installed));
    this.tokens.set(installed.id, fresh);
    return fresh.token;
  }

  private async readPrefix({ id }: Installed, { octokit, repo }: Api): Promise<string | undefined> {
    const request = octokit.repos.getContent({ ...repo, path: WORKING_PATH, mediaType: { format: "raw" } });
    const file = await request.catch(ifMissing);
    const working = workingJobIn(file && String(file.data));
    if (working?.appUrl?.replace(/\/+$/, "") !== this.app.url) return undefined;
    this.prefixes.set(id, working.refPrefix);
    return working.refPrefix;
  }
}
