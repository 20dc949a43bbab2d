import type { Adapter } from "./adapter.js";
import { claude } from "./claude.js";
import { codex } from "./codex.js";
import { copilot } from "./copilot.js";
import { gemini } from "./gemini.js";
import { opencode } from "./opencode.js";

/** The built-in agents, by name. */
export const ADAPTERS: ReadonlyMap<string, Adapter> = new Map(
  [claude, codex, copilot, gemini, opencode].map((adapter) => [adapter.name, adapter]),
);
