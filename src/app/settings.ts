import { createPrivateKey, type KeyObject } from "node:crypto";
import { getPrivateKey } from "@probot/get-private-key";
import type { Env } from "../git/git.js";
import { ProblemError } from "../problem.js";

export interface Settings {
  appId: number;
  /** The current key, then the one before it if that is still given. */
  privateKeys: [KeyObject, ...KeyObject[]];
  webhookSecret: string;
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
  const given = (name: string): string | undefined => env[name]?.trim() || undefined;
  const address = (name: string, text = given(name)): string | undefined =>
    text === undefined || (/^https?:/.test(text) && URL.canParse(text))
      ? text?.replace(/\/+$/, "")
      : refuse(`${name} is not an address.`);
  const number = (name: string, usual: string, most: number): number => {
    const text = given(name) ?? usual;
    return /^[1-9]\d*$/.test(text) && Number(text) <= most ? Number(text) : refuse(`${name} is not a valid number.`);
  };
  const host = given("GHE_HOST");
  const enterprise = address("GHE_HOST", host?.replace(/^(?!https?:)/, `${given("GHE_PROTOCOL") ?? "https"}://`));
  const former = given("FORMER_PRIVATE_KEY");
  return {
    appId: number("APP_ID", "", Number.MAX_SAFE_INTEGER),
    privateKeys: [keyIn("PRIVATE_KEY", env), ...(former ? [keyIn("FORMER_PRIVATE_KEY", { PRIVATE_KEY: former })] : [])],
    // Without one, Probot would accept anything that is signed with the word "development".
    webhookSecret: given("WEBHOOK_SECRET") ?? refuse("WEBHOOK_SECRET is not set."),
    webhookPath: given("WEBHOOK_PATH"),
    webhookProxy: address("WEBHOOK_PROXY_URL"),
    publicUrl: address("PUBLIC_URL"),
    host: given("HOST"),
    port: number("PORT", "3000", 65_535),
    serverUrl: enterprise ?? "https://github.com",
    apiUrl: enterprise ? `${enterprise}/api/v3` : "https://api.github.com",
    issuer:
      address("OIDC_ISSUER") ??
      (enterprise ? `${enterprise}/_services/token` : "https://token.actions.githubusercontent.com"),
  };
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
