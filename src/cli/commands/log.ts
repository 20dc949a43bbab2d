import { dollars } from "../../engine/cost-text.js";
import type { RunEvent, StepResult } from "../../engine/events.js";
import { spending } from "../../github/render/view.js";
import { readStored } from "../../runtime/journal/journal.js";
import { decodeMapping } from "../../workflow/value.js";
import type { CliContext } from "../context.js";
import { LocalRun } from "../local-runs/run.js";
import { remarksOn } from "../progress.js";
import { indent, say, sayJsonLine } from "../terminal.js";

type Options = { json?: boolean; output?: boolean; repo?: string };

export async function log(cli: CliContext, id: string, options: Options): Promise<void> {
  const { json, output, repo } = options;
  if (repo !== undefined) return logOnGitHub(cli, id, options);
  const local = new LocalRun(cli.root, id);
  local.read();
  readStored(() => {
    for (const event of local.events()) {
      if (json) sayJsonLine(event);
      else say(`${event.at}  ${describe(event, output === true)}`);
    }
  });
}

async function logOnGitHub(cli: CliContext, id: string, { json, output, repo }: Options): Promise<void> {
  const { connected, numberIn } = await import("./board.js");
  const { describeThreadEvent, readTrail } = await import("../remote-runs/trail.js");
  const number = numberIn(id);
  for (const entry of await readTrail(await connected(cli, repo), number)) {
    const text = entry.journal === "run" ? describe(entry, output === true) : describeThreadEvent(entry);
    if (json) sayJsonLine(entry);
    // Only a real entry may begin a line, whatever a comment or an agent has written.
    else if (text) say(`${entry.at}  ${text.replace(/\n(?! {4})/g, "\n    ")}`);
  }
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
      const { choice, by, via, text, commit, keptBy } = event.decision;
      const kept = keptBy ? `, and ${keptBy} said that the later work still holds` : "";
      const at = commit ? ` at ${commit.slice(0, 7)}` : "";
      return `${event.path} decided "${choice}" by ${by.join(", ") || via}${at}${kept}${text ? `: ${text}` : ""}`;
    }
    case "answered":
      return `${event.path} answered by ${event.by}: ${Object.values(event.answers).join("; ")}`;
    case "spent": {
      const { path, usage, ongoing, earlierCost = 0 } = event;
      if (usage.calls > 0) return `${path} called its agent`;
      if (usage.calls < 0) return `${path} could not open the earlier session`;
      const cost = earlierCost + usage.cost;
      return ongoing ? `${path} has used ${dollars(cost)} so far` : `${path} used ${spending({ ...usage, cost })}`;
    }
    case "worked":
      return `${event.path} changed ${event.work.changed.join(", ") || "no file"}`;
    case "configured":
      return "took up the default branch's configuration";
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
    case "outdated":
      return `went back to ${event.path}, because ${event.changed.join(", ")} changed`;
    case "upheld":
      return `${event.path} passed on its earlier approval, as what it covers has not changed`;
    case "base-checked":
      return `the checks ${event.failures.length > 0 ? "fail" : "pass"} on the base, ${event.commit.slice(0, 7)}`;
    case "sent-to-ci":
      return `the project's CI is to check ${event.commit.slice(0, 7)}`;
    case "stopped":
      return `run ${event.status}${"problem" in event ? `: ${event.problem.message}` : ""}`;
  }
}

function details(result: StepResult, withOutput: boolean): string[] {
  const output = withOutput ? decodeMapping(result.output) : undefined;
  const printed = [output?.get("stdout"), output?.get("stderr")].filter((text) => typeof text === "string");
  return [...printed.filter(Boolean), ...remarksOn(result)];
}
