import { ADAPTERS } from "../src/runtime/agents/adapters.js";
import { install } from "../src/runtime/agents/install.js";
import { TOOL_CACHE } from "../test/real/tools.js";

for (const adapter of ADAPTERS.values()) {
  await install(adapter, { toolCache: TOOL_CACHE, env: process.env, log: console.log }, new AbortController().signal);
}
