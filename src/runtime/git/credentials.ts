import type { Env } from "./git.js";

/** The token lives in git's environment alone, never in a file, and goes to this address only. */
export function credentialsFor(url: string, token: string): Env {
  return {
    GIT_CONFIG_COUNT: "1",
    GIT_CONFIG_KEY_0: `http.${url}.extraHeader`,
    GIT_CONFIG_VALUE_0: `Authorization: Basic ${btoa(`x-access-token:${token}`)}`,
  };
}
