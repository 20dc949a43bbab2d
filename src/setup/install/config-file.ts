import { DEFAULT_CONFIG } from "../../config/config.js";
import type { Detected } from "./detect/detect.js";
import { scalar } from "./workflow-files.js";

export const SCHEMA_FILE = "config.schema.json";

/** The catalog's workflow for a project that already follows a method. */
const WORKFLOW_FOR = { "Spec Kit": "speckit", Kiro: "evidence" };

/** The first `.github/towpath.yml`. After that the file is the user's. */
export function configFile({ agent, unknownAgent, setup, test, hosts, methods }: Detected): string {
  const items = (values: string[], indent: string): string[] => values.map((value) => `${indent}- ${scalar(value)}`);
  const workflow = methods[0] ? WORKFLOW_FOR[methods[0]] : DEFAULT_CONFIG.workflow;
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
      "# Commands that install the project's dependencies. Only these have the whole network.",
      ...(setup.length > 0 ? ["setup:", ...items(setup, "  ")] : ["# setup: [make deps]"]),
    ],
    ["# The command that runs the project's tests.", test ? `test: ${scalar(test)}` : "# test: make test"],
    hosts.length > 0 && [
      "# The package hosts that the project's files name. Agents and tests can reach these and no others.",
      "network:",
      "  hosts:",
      ...items(hosts, "    "),
    ],
    ["# Who may approve. Without this, anyone with write access.", "# gates:", '#   "*": { role: maintain }'],
  ];
  return sections.flatMap((lines) => (lines ? `${lines.join("\n")}\n` : [])).join("\n");
}
