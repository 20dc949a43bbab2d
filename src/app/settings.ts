import { createPrivateKey, type KeyObject } from "node:crypto";
import { getPrivateKey } from "@probot/get-private-key";
import { ProblemError } from "../problem.js";
import type { Env } from "../runtime/git/git.js";

export interface Settings extends Addresses {
  appId: number;
  /** The current key, then the one before it if that is still given. */
  privateKeys: [KeyObject, ...KeyObject[]];
  webhookSecret: string;
}

/** All that can be known before the App is registered. */
export interface Addresses {
  webhookPath?: string;
  webhookProxy?: string;
  /** The address that jobs know this server by. Unless given, it is taken from the App's webhook. */
  publicUrl?: string;
  host?: string;
  port: number;
  serverUrl: string;
  apiUrl: string;
  issuer: string;
}

/** The names are Probot's own, wherever it has one. */
export function readSettings(env: Env): Settings {
  const former = given(env, "FORMER_PRIVATE_KEY");
  return {
    ...readAddresses(env),
    appId: number(env, "APP_ID", "", Number.MAX_SAFE_INTEGER),
    privateKeys: [keyIn("PRIVATE_KEY", env), ...(former ? [keyIn("FORMER_PRIVATE_KEY", { PRIVATE_KEY: former })] : [])],
    // Without one, Probot would accept anything that is signed with the word "development".
    webhookSecret: given(env, "WEBHOOK_SECRET") ?? refuse("WEBHOOK_SECRET is not set."),
  };
}

export function readAddresses(env: Env): Addresses {
  const address = (name: string, text = given(env, name)): string | undefined =>
    text === undefined || (/^https?:/.test(text) && URL.canParse(text))
      ? text?.replace(/\/+$/, "")
      : refuse(`${name} is not an address.`);
  const protocol = `${given(env, "GHE_PROTOCOL") ?? "https"}://`;
  const enterprise = address("GHE_HOST", given(env, "GHE_HOST")?.replace(/^(?!https?:)/, protocol));
  const [webhookProxy, publicUrl] = [address("WEBHOOK_PROXY_URL"), address("PUBLIC_URL")];
  // Otherwise jobs would be told to post their OIDC tokens to the proxy's channel, which anyone may read.
  if (webhookProxy && !publicUrl)
    refuse("PUBLIC_URL is not set, and jobs cannot get a token through WEBHOOK_PROXY_URL.");
  return {
    webhookPath: given(env, "WEBHOOK_PATH"),
    webhookProxy,
    publicUrl,
    host: given(env, "HOST"),
    port: number(env, "PORT", "3000", 65_535),
    serverUrl: enterprise ?? "https://github.com",
    apiUrl: enterprise ? `${enterprise}/api/v3` : "https://api.github.com",
    issuer:
      address("OIDC_ISSUER") ??
      (enterprise ? `${enterprise}/_services/token` : "https://token.actions.githubusercontent.com"),
  };
}

function given(env: Env, name: string): string | undefined {
  return env[name]?.trim() || undefined;
}

function number(env: Env, name: string, usual: string, most: number): number {
  const text = given(env, name) ?? usual;
  return /^[1-9]\d*$/.test(text) && Number(text) <= most ? Number(text) : refuse(`${name} is not a valid number.`);
}

function keyIn(name: string, env: Env): KeyObject {
  try {
    return createPrivateKey(getPrivateKey({ env }) ?? "");
  } catch {
    return refuse(`${name} is missing, or is not the content of the App's .pem file.`);
  }
}

export function refuse(
  message: string,
  next = "Set it in the environment or in .env; docs/app.md lists the settings.",
): never {
  throw new ProblemError({ code: "app.bad-setting", message, next });
}
