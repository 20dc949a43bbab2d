import { fileURLToPath } from "node:url";

const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));

export const SCRIPTED_AGENT = here("../scripted-agent.mjs");

/** What the scripted agent imports. The sandbox shows each file that an agent's command names. */
export const SCRIPTED_MODULES = ["converge.mjs", "evidence.mjs", "evidence-plays.mjs"].map(here);
