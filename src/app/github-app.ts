import { hkdfSync, type KeyObject } from "node:crypto";
import type { ProbotOctokit } from "probot";
import type { AppIdentity } from "../github/services.js";
import { refuse, type Settings } from "./settings.js";

/** One repository in which the App is installed. */
export interface Installed {
  installation: number;
  id: number;
  fullName: string;
}

export interface Token {
  token: string;
  seconds: number;
}

export function secretOf(privateKey: KeyObject): Buffer {
  return privateKey.export({ type: "pkcs8", format: "der" });
}

/** Derived, so that there is nothing to store and one repository's key says nothing of another's. */
export function signingKey(secret: Buffer, repository: number): string {
  return Buffer.from(hkdfSync("sha256", secret, "towpath", `repository ${repository}`, 32)).toString("hex");
}

/** The registered App, acting as itself. */
export class GitHubApp {
  private readonly secrets: Buffer[];

  private constructor(
    readonly octokit: ProbotOctokit,
    readonly settings: Settings,
    /** The login of its comments. */
    readonly bot: string,
    /** What jobs give as `app-url`, and so as the audience of their OIDC tokens. */
    readonly url: string,
  ) {
    this.secrets = settings.privateKeys.map(secretOf);
  }

  static async connect(octokit: ProbotOctokit, settings: Settings, webhookPath: string): Promise<GitHubApp> {
    const [{ data: app }, { data: hook }] = await Promise.all([
      octokit.rest.apps.getAuthenticated(),
      octokit.rest.apps.getWebhookConfigForApp(),
    ]).catch((error: Error) =>
      refuse(
        `${settings.apiUrl} did not accept the App: ${error.message}`,
        "Check APP_ID, PRIVATE_KEY, GHE_HOST, the network and this machine's clock.",
      ),
    );
    const ofHook = hook.url?.endsWith(webhookPath) ? hook.url.slice(0, -webhookPath.length) : hook.url;
    const url = settings.publicUrl ?? ofHook?.replace(/\/+$/, "") ?? refuse("PUBLIC_URL is not set.");
    return new GitHubApp(octokit, settings, `${app?.slug}[bot]`, url);
  }

  identityIn({ id }: Installed): AppIdentity {
    const keys = this.secrets.map((secret) => signingKey(secret, id));
    return { id: this.settings.appId, keys: keys as [string, ...string[]] };
  }

  /** A token for that repository alone, with all of the App's permissions unless fewer are named. */
  async tokenFor({ installation, id }: Installed, permissions?: Record<string, string>): Promise<Token> {
    const { data, headers } = await this.octokit.rest.apps.createInstallationAccessToken({
      installation_id: installation,
      repository_ids: [id],
      permissions,
    });
    // By GitHub's clock alone, since neither this machine's nor a runner's need agree with it.
    const now = headers.date ? Date.parse(headers.date) : Date.now();
    return { token: data.token, seconds: (Date.parse(data.expires_at) - now) / 1000 };
  }
}
