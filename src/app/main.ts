import { existsSync } from "node:fs";
import { levels, pino } from "pino";
import { type Problem, problemOf } from "../problem.js";
import { register } from "./registration.js";
import { serve } from "./server.js";
import { readAddresses, readSettings, refuse } from "./settings.js";

/** Resolves to an exit code when the server has stopped, or to what keeps it from starting. */
export async function main(dist: string, catalogFolder: string): Promise<number | Problem> {
  if (existsSync(".env")) process.loadEnvFile();
  const { env } = process;
  const stop = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => stop.abort());
  try {
    const level = env.LOG_LEVEL?.trim().toLowerCase() || "info";
    if (!(level in levels.values)) refuse(`LOG_LEVEL is not one of ${Object.keys(levels.values).join(", ")}.`);
    // Headers hold jobs' OIDC tokens, and an event with its signature could be sent again.
    const log = pino({
      level,
      redact: { paths: ["req.headers", "err.event", "event"], remove: true },
    });
    if (env.APP_ID?.trim()) return (await serve(readSettings(env), catalogFolder, log, stop.signal)) ? 0 : 1;
    if (env.NODE_ENV === "production")
      refuse("APP_ID is not set.", "Register the App first, by running `towpath serve` without NODE_ENV=production.");
    await register(readAddresses(env), dist, log, stop.signal);
    return 0;
  } catch (error) {
    return problemOf(error);
  }
}
