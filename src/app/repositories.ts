import { setTimeout as sleep } from "node:timers/promises";
import { Lru } from "toad-cache";
import { type Api, createApi, ifMissing } from "../github/client/api.js";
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
/** Several parts ask for these while one event is handled. */
const READ_ONCE = /\/(permission|contents\/\{path\}|pulls\/\{pull_number\})$/;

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
    const api = createApi({
      token: () => token,
      fullName: installed.fullName,
      apiUrl,
      graphqlUrl,
      clock: CLOCK,
      fetch: transport,
    });
    const answers = new Map<string, Promise<unknown>>();
    api.octokit.hook.wrap("request", (send, options) => {
      if (options.method !== "GET" || !READ_ONCE.test(options.url)) return send(options);
      const { url } = api.octokit.request.endpoint.parse(options);
      if (!answers.has(url)) answers.set(url, Promise.resolve(send(options)));
      return answers.get(url) as ReturnType<typeof send>;
    });
    return api;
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
