import type { AppIdentity } from "../services.js";

/** Where, under the App's address, a job posts its OIDC token. */
export const EXCHANGE_PATH = "/api/token";

/** What the App gives a job for its OIDC token. */
export interface Grant {
  /** For the job's repository alone. */
  token: string;
  /** How long the token lasts. */
  seconds: number;
  bot: string;
  app: AppIdentity;
}
