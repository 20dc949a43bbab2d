import type { Environment } from "../process/paths.js";
import { ADAPTERS } from "./adapters.js";

export const SECRET_NAMES: readonly string[] = [
  ...new Set([
    ...[...ADAPTERS.values()].flatMap((adapter) => [
      ...adapter.apis(undefined).map((api) => api.secret),
      ...(adapter.exposedLogin ? [adapter.exposedLogin.secret] : []),
    ]),
    "ANTHROPIC_AUTH_TOKEN",
    "CODEX_API_KEY",
    "GOOGLE_API_KEY",
    "TOWPATH_SESSION_KEY",
  ]),
];

/** Actions passes a secret that does not exist as an empty string, and a pasted one often ends in a line break. */
export function secretValue(env: Environment, name: string): string | undefined {
  return env[name]?.trim() || undefined;
}

/** The values of all model keys, log-ins and the session key, for masking. */
export function secretsIn(env: Environment): string[] {
  return [...new Set(SECRET_NAMES.flatMap((name) => secretValue(env, name) ?? []))];
}
