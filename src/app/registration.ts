import { once } from "node:events";
import { appendFileSync, chmodSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Logger } from "pino";
import { run } from "probot";
import { parse, stringify } from "yaml";
import { scratchFolder } from "../runtime/process/scratch-folder.js";
import type { Addresses } from "./settings.js";

const MANIFEST = "app.yml";

/** Serves Probot's manifest flow until `stop` aborts. The App's credentials are added to .env in the current folder. */
export async function register(addresses: Addresses, dist: string, log: Logger, stop: AbortSignal): Promise<void> {
  const { publicUrl, webhookProxy, serverUrl, host = "localhost", port } = addresses;
  const own = parse(readFileSync(existsSync(MANIFEST) ? MANIFEST : join(dist, "app", MANIFEST), "utf8"));
  const hook = webhookProxy ?? (publicUrl && `${publicUrl}/`);
  // Probot takes a missing webhook from the address at which its page is opened, but a homepage only from package.json.
  const homepage = publicUrl ?? `http://${host.includes(":") ? `[${host}]` : host}:${port}`;
  const manifest = { url: homepage, ...(hook && { hook_attributes: { url: hook } }), ...own };

  const file = resolve(".env");
  const updateEnv = <Values extends object>(values: Values): Values => {
    appendFileSync(file, "", { mode: 0o600 });
    chmodSync(file, 0o600);
    appendFileSync(file, ["", ...Object.entries(values).map((pair) => pair.join("=")), ""].join("\n"));
    return values;
  };
  const { protocol, host: github } = new URL(serverUrl);
  if (process.env.GHE_HOST) Object.assign(process.env, { GHE_HOST: github, GHE_PROTOCOL: protocol.slice(0, -1) });
  // Otherwise Probot downloads a client for smee.io, and sends every webhook through a public channel there.
  process.env.NO_SMEE_SETUP = "true";

  // Probot reads the manifest from the current folder alone.
  const [home, scratch] = [process.cwd(), scratchFolder("manifest")];
  writeFileSync(join(scratch, MANIFEST), stringify(manifest));
  process.chdir(scratch);
  try {
    const server = await run(() => {}, { log, updateEnv });
    if (!stop.aborted) await once(stop, "abort");
    await server.stop();
  } finally {
    process.chdir(home);
    rmSync(scratch, { recursive: true });
  }
}
