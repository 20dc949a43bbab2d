import { copyFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { type Logger, levels, pino } from "pino";
import { run } from "probot";
import { type Problem, problemOf } from "../problem.js";
import { serve } from "./server.js";
import { readSettings, refuse } from "./settings.js";

const MANIFEST = "app.yml";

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
    if (!env.APP_ID?.trim()) return await register(dist, log, stop.signal);
    return (await serve(readSettings(env), catalogFolder, log, stop.signal)) ? 0 : 1;
  } catch (error) {
    return problemOf(error);
  }
}

/** Probot's manifest flow. It reads app.yml from the current folder, and writes the App's credentials to .env there. */
async function register(dist: string, log: Logger, stop: AbortSignal): Promise<number> {
  if (process.env.NODE_ENV === "production")
    refuse("APP_ID is not set.", "Register the App first, by running `towpath serve` without NODE_ENV=production.");
  if (!existsSync(MANIFEST)) copyFileSync(join(dist, "app", MANIFEST), MANIFEST);
  process.umask(0o077);
  // Otherwise Probot downloads a client for smee.io, and sends every webhook through a public channel there.
  process.env.NO_SMEE_SETUP = "true";
  const server = await run(() => {}, { log });
  if (!stop.aborted) await new Promise((done) => stop.addEventListener("abort", done));
  await server.stop();
  return 0;
}
