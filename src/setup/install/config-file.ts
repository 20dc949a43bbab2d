import { DEFAULT_CONFIG } from "../../config/config.js";
import type { Detected } from "./detect/detect.js";
import { scalar } from "./workflow-files.js";

export const SCHEMA_FILE = "config.schema.json";

/** The catalog's workflow for a project that already follows a method. */
const WORKFLOW_FOR = { "Spec Kit": "speckit", Kiro: "evidence" };

/** The first `.github/towpath.yml`. After that the file is the user's. */
export function configFile(detected: Omit<Detected, "ci">): string {
  const { agent, unknownAgent, setup, test, hosts, ports, env, secrets, needless, needs, methods } = detected;
  const items = (values: (string | number)[], indent: string): string[] =>
    values.map((value) => `${indent}- ${scalar(value)}`);
  const workflow = methods[0] ? WORKFLOW_FOR[methods[0]] : DEFAULT_CONFIG.workflow;
  const list = (key: string, values: (string | number)[]): string[] =>
    values.length > 0 ? [`  ${key}:`, ...items(values, "    ")] : [];
  const sections = [
    [`# yaml-language-server: $schema=towpath/${SCHEMA_FILE}`, "# Towpath reads this file from the default branch."],
    [`agent: ${agent}`],
    unknownAgent && [
      "# Spec Kit was set up for an agent that Towpath does not run, so this one stands in.",
      "agents:",
      `  ${scalar(unknownAgent)}: { use: ${agent} }`,
    ],
    ["# What the label `towpath` starts. `towpath list` shows the others.", `workflow: ${workflow}`],
    [
      "# Commands that install the project's dependencies. They have the whole network on the base branch only.",
      ...(setup.length > 0 ? ["setup:", ...items(setup, "  ")] : ["# setup: [make deps]"]),
    ],
    ["# The command that runs the project's tests.", test ? `test: ${scalar(test)}` : "# test: make test"],
    needs && [
      `# The tests need ${needs}, which the sandbox lacks, so the project's own CI is the check.`,
      "checks: ci",
    ],
    Object.keys(env).length > 0 && [
      "# Variables for set-up, tests and agents.",
      "env:",
      ...Object.entries(env).map(([name, value]) => `  ${scalar(name)}: ${scalar(value)}`),
    ],
    (secrets.setup.length + secrets.test.length > 0 || secrets.submodules) && [
      "# Actions secrets, by name. An agent's code can read those under `test`.",
      "secrets:",
      ...list("setup", secrets.setup),
      ...list("test", secrets.test),
      ...(secrets.submodules ? [`  submodules: ${scalar(secrets.submodules)}`] : []),
    ],
    needless.length > 0 && [
      "# The project's CI does not check these out.",
      "checkout:",
      ...needless.map((extra) => `  ${extra}: false`),
    ],
    hosts.length + ports.length > 0 && [
      "# Agents and tests can reach these and no others. The project's code could leave through any host listed.",
      "network:",
      ...list("hosts", hosts),
      ...list("ports", ports),
    ],
    ["# Who may approve. Without this, anyone with write access.", "# gates:", '#   "*": { role: maintain }'],
  ];
  return sections.flatMap((lines) => (lines ? `${lines.join("\n")}\n` : [])).join("\n");
}
