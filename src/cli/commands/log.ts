import type { RunEvent, StepResult } from "../../engine/events.js";
import { readStored } from "../../store/journal.js";
import { LocalRun } from "../../store/local-run.js";
import { decodeMapping } from "../../workflow/value.js";
import type { Place } from "../place.js";
import { remarksOn } from "../progress.js";
import { indent, say, sayJsonLine } from "../terminal.js";

export function log({ root }: Place, id: string, { json, output }: { json?: boolean; output?: boolean }): void {
  const local = new LocalRun(root, id);
  local.read();
  readStored(() => {
    for (const event of local.events()) {
      if (json) sayJsonLine(event);
      else say(`${event.at}  ${describe(event, output === true)}`);
    }
  });
}

function describe(event: RunEvent, withOutput: boolean): string {
  switch (event.type) {
    case "started":
      return `started ${event.workflow.root.id}`;
    case "resumed":
      return ["resumed", ...decodeMapping(event.inputs ?? {}).keys()].join(" -i ");
    case "entered":
      return `${event.path} began (${event.stepType})`;
    case "finished":
      return [
        `${event.path} ${event.result.status}`,
        ...details(event.result, withOutput).map((text) => indent(text)),
      ].join("\n");
    case "asked":
      return `${event.path} asked: ${event.request.kind === "gate" ? event.request.message : event.request.questions.map(({ text }) => text).join(" ")}`;
    case "decided": {
      const { choice, by, via, text } = event.decision;
      return `${event.path} decided "${choice}" by ${by.join(", ") || via}${text ? `: ${text}` : ""}`;
    }
    case "answered":
      return `${event.path} answered by ${event.by}: ${Object.values(event.answers).join("; ")}`;
    case "spent":
      return `${event.path} used $${event.usage.cost.toFixed(2)} in ${Math.round(event.usage.seconds)} s`;
    case "worked":
      return `${event.path} changed ${event.work.changed.join(", ") || "no file"}`;
    case "budgeted":
      return `budget set to ${Object.entries(event.budget)
        .map((limit) => limit.join("="))
        .join(", ")}`;
    case "rewound":
      return `went back to ${event.path}${event.feedback ? `: ${event.feedback.text}` : ""}`;
    case "acted":
      return `${event.by} took the action "${event.command}"`;
    case "reopened":
      return `${event.path} reopened, because ${event.changed.join(", ")} changed`;
    case "stopped":
      return `run ${event.status}${"problem" in event ? `: ${event.problem.message}` : ""}`;
  }
}

function details(result: StepResult, withOutput: boolean): string[] {
  const output = withOutput ? decodeMapping(result.output) : undefined;
  const printed = [output?.get("stdout"), output?.get("stderr")].filter((text) => typeof text === "string");
  return [...printed.filter(Boolean), ...remarksOn(result)];
}
