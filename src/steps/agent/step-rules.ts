import type { VisitContext } from "../../engine/performer.js";
import type { AgentStep } from "../../workflow/model.js";
import { globsOf } from "../covers.js";
import type { StepHost } from "../host.js";
import { findRunRules } from "../run-rules.js";
import { FORCE_ADD } from "../withheld.js";
import { BRIEF_LINES } from "./brief-report.js";
import { getResultSchema } from "./reply.js";

const MAX_NAMED_FILES = 20;

export interface StepFacts {
  /** Whether Towpath commits the step's changes. */
  commits: boolean;
  /** Committed files that set-up changes before a check. */
  rewritten?: readonly string[];
  /** How long the agent may work. */
  seconds: number;
}

/** What an agent may do in this step, and what becomes of its work. */
export function describeStepRules(
  step: AgentStep,
  { scope, run }: VisitContext,
  host: StepHost,
  { commits, rewritten = [], seconds }: StepFacts,
): string {
  const feature = findRunRules(run.state, host).hideActiveFeature ? undefined : host.env().SPECIFY_FEATURE_DIRECTORY;
  const paths = step.paths && globsOf(step.paths, scope);
  const produces = globsOf(step.produces, scope).filter((glob) => glob !== "**" && !glob.startsWith("!"));
  const time = seconds < 120 ? `${seconds} seconds` : `${Math.floor(seconds / 60)} minutes`;
  const lines = [
    `Nobody is at the keyboard. Work in the current folder until the step is done. You are stopped after ${time}.`,
    describeSummary(step),
    step.readOnly &&
      step.result === "review" &&
      "People see only your result. Put all that they should know in it, also what you could not check.",
    step.report === "brief" &&
      `People read that summary as your report: at most ${BRIEF_LINES} short lines, the most important first. Towpath adds the list of files.`,
    feature && `The active feature is set: SPECIFY_FEATURE_DIRECTORY is \`${feature}\`. Use that folder, and no other.`,
    step.readOnly && "This step is read-only: change no file.",
    commits && step.readOnly && "This folder is a copy that is thrown away, so tests and tools may add files to it.",
    produces.length > 0 && `You must write: ${quote(produces)}`,
    paths && String(paths) !== "**" && `You may change only: ${quote(paths)}`,
    host.box.sandboxed && describeNetwork(host.config.network),
    // Outside the sandbox, most agents may write nowhere else.
    host.box.sandboxed
      ? "Put scratch files in /tmp."
      : !step.readOnly && "Delete your scratch files before you finish.",
    commits && !step.readOnly && "Towpath commits and pushes your changes. Do not commit, push or create a branch.",
    rewritten.length > 0 &&
      `Set-up rewrites these files before every check, so checks do not see the version that is here. Change what they are made from: ${quote(rewritten, MAX_NAMED_FILES)}`,
    commits &&
      !step.readOnly &&
      "Checks run in a fresh clone, without what you leave in ignored files, installed packages, HOME or /tmp. Later steps lose that too.",
    commits && !step.readOnly && FORCE_ADD,
    commits &&
      step.skipsSetUp &&
      host.config.setup.length > 0 &&
      "The project's packages may not be installed, since this step needs none. Read the code; do not install or build.",
    host.box.sandboxed &&
      !step.readOnly &&
      host.config.secrets.setup.length > 0 &&
      "Registry tokens are withheld here, so no new private package can be installed. If you need one, say that a person must add it on the base branch and merge that into this one.",
    commits && !step.readOnly && `Changes to ${quote(host.protectedPaths)} are left for a person to apply.`,
  ];
  return ["# How this step works\n", ...lines.filter(Boolean).map((line) => `- ${line}`)].join("\n");
}

/** A result ends the message. Words before it are asked for only where people would lack them otherwise. */
function describeSummary(step: AgentStep): string | false {
  const schema = getResultSchema(step);
  if (!schema) return "End with a short summary.";
  const isInResult = step.readOnly || "summary" in Object(schema.properties);
  return (step.report === "brief" || !isInResult) && "Before your result, give a short summary.";
}

function describeNetwork({ hosts, ports }: StepHost["config"]["network"]): string {
  const reachable = [...hosts, ...ports.map((port) => `localhost:${port}`)];
  if (reachable.length === 0) return "There is no network, so nothing can be downloaded.";
  return hosts.includes("*")
    ? "Any host can be reached, through HTTPS_PROXY."
    : `The network reaches only ${quote(reachable)}.`;
}

function quote(names: readonly string[], most = Infinity): string {
  const shown = names.slice(0, most).map((name) => `\`${name}\``);
  return shown.join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");
}
