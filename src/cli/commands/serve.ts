import { createRequire } from "node:module";
import { join } from "node:path";
import type * as App from "../../app/main.js";
import { ProblemError } from "../../problem.js";
import type { CliContext } from "../context.js";

export async function serve({ dist, catalogFolder }: CliContext): Promise<never> {
  // A bundle of its own, so that Probot adds nothing to the chunks that other commands load.
  const bundle = join(dist, "app", "server.cjs");
  const outcome = await (createRequire(bundle)(bundle) as typeof App).main(dist, catalogFolder);
  if (typeof outcome !== "number") throw new ProblemError(outcome);
  // Requests that were given up on must not keep the process alive.
  process.exit(outcome);
}
