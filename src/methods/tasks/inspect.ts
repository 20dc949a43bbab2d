import { createHash } from "node:crypto";
import { completed } from "../../engine/performer.js";
import { chooseAgent } from "../../runtime/agents/choose.js";
import { expandCommand, missingCommand } from "../../steps/agent/command-file.js";
import { globsOf } from "../../steps/covers.js";
import type { StepRunner } from "../../steps/host.js";
import { openWorkspace } from "../../steps/in-workspace.js";
import { projectIntegration } from "../../workflow/registry.js";
import { folderFiles } from "../specs/folder-files.js";
import { toOutput } from "./step-data.js";
import type { InspectStep } from "./step-types.js";

/** `[PROJECT_NAME]`, but not a link's text or a label such as `[P]`. */
const PLACEHOLDER = /\[[A-Z][A-Z\d]*(?:_[A-Z\d]+)+\](?![([:])/g;
/** Spec Kit lists the placeholders that it replaced in a comment at the top of the constitution. */
const COMMENT = /<!--[\s\S]*?(?:-->|$)/g;

export const runInspect: StepRunner<InspectStep> = async (step, context, host) => {
  const absent = step.commands.find((command) => expandCommand(host.rules, command, "", "") === undefined);
  if (absent !== undefined) {
    const query = { config: host.config, workflowId: context.workflow.id, stepId: step.id };
    const agent = chooseAgent({ ...query, projectIntegration: projectIntegration(host.rules) });
    throw missingCommand(host.rules, absent, agent.name);
  }
  const files = folderFiles((await openWorkspace(host, context.isolation)).folder);
  const paths = globsOf(step.files, context.scope);
  const texts = paths.map((path) => files.read(path)?.replace(/\r\n?/g, "\n").trim() ?? "");
  return completed(
    toOutput({
      missing: paths.filter((_, index) => texts[index] === ""),
      placeholders: [...new Set(texts.flatMap((text) => text.replace(COMMENT, "").match(PLACEHOLDER) ?? []))],
      fingerprint: createHash("sha256").update(JSON.stringify(texts)).digest("hex"),
    }),
  );
};
