import { APP_ID, freeAddress, register, startAppServer } from "./app-server.js";
import { type StageOptions, startStage } from "./stage.js";

/** A stage whose repository works through the App, with a real server that gets its signed webhooks. */
export async function startAppStage(options: StageOptions = {}) {
  const url = await freeAddress();
  const stage = await startStage({ ...options, install: { ...options.install, app: { url, id: APP_ID } } });
  const registration = register(stage.github, url);
  registration.repositories.add(stage.repo);
  const server = await startAppServer(registration).catch(async (error) => {
    await stage.stop();
    throw error;
  });
  const app = {
    url,
    registration,
    server,
    /** Another copy, which remembers nothing. `meanwhile` happens while none is running. */
    async restart(meanwhile?: () => Promise<unknown>, env?: Record<string, string>) {
      await app.server.stop();
      await meanwhile?.();
      app.server = await startAppServer(registration, env);
      await registration.idle();
      await stage.github.settled();
    },
  };
  return {
    ...stage,
    app,
    async stop() {
      await app.server.stop("SIGKILL");
      await stage.stop();
    },
  };
}

export type AppStage = Awaited<ReturnType<typeof startAppStage>>;
