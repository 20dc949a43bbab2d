import { z } from "zod";
import type { Protocol } from "./adapter.js";

/** EX_TEMPFAIL of sysexits.h. */
export const EXIT_UNAVAILABLE = 75;

const SESSION_FOLDER = "towpath-session";
const USAGE_FILE = "towpath-usage.json";

const amount = z.number().nonnegative();
const Usage = z.object({
  input_tokens: amount.catch(0),
  output_tokens: amount.catch(0),
  cost: amount.optional().catch(undefined),
});

/** Any program that reads the prompt on stdin and prints its answer. docs/agents.md has the contract. */
export const command: Protocol = {
  sessionFiles: () => [`${SESSION_FOLDER}/**`],

  launch(call) {
    const proxy = call.runner?.proxy;
    return {
      args: [...call.extraArgs],
      env: {
        TOWPATH_SESSION_DIR: `${call.home}/${SESSION_FOLDER}`,
        TOWPATH_USAGE_FILE: `${call.home}/${USAGE_FILE}`,
        ...(call.readOnly && { TOWPATH_READ_ONLY: "1" }),
        ...(call.model && { TOWPATH_MODEL: call.model }),
        ...(call.effort && { TOWPATH_EFFORT: call.effort }),
        ...(Number.isFinite(call.maxCost) && { TOWPATH_MAX_COST: String(call.maxCost) }),
        ...(proxy && { [proxy.api.secret]: proxy.key, [proxy.api.baseUrlVariable]: proxy.url }),
      },
      folders: [SESSION_FOLDER],
      summaryFile: USAGE_FILE,
    };
  },

  read(summary, report) {
    const usage = Usage.safeParse(summary).data;
    if (!usage) return;
    report.inputTokens = usage.input_tokens;
    report.outputTokens = usage.output_tokens;
    report.cost = usage.cost;
  },
};
