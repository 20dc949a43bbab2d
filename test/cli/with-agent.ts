import { resolve } from "node:path";
import { stringify } from "yaml";
import { Project } from "./project.js";

/** A committed project whose agent is the scripted one. */
export function withAgent(files = {}, more = {}) {
  const agents = { scripted: { command: [process.execPath, resolve("test/playground/scripted-agent.mjs")] } };
  return new Project({
    ".github/towpath.yml": stringify({ agent: "scripted", agents, ...more }),
    ...files,
  }).commitAll();
}
