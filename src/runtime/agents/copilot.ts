import { z } from "zod";
import { EFFORTS } from "../../config/config.js";
import { type Adapter, listOtherFolders, option, type ProxyAccess } from "./adapter.js";
import { ANTHROPIC, OPENAI } from "./model-apis.js";

const Event = z.union([
  z.object({ type: z.literal("assistant.message"), data: z.object({ content: z.string() }) }),
  z.object({
    type: z.literal("tool.execution_start"),
    data: z.object({ toolName: z.string(), arguments: z.unknown().optional() }),
  }),
  z.object({
    type: z.literal("session.error"),
    data: z.object({ message: z.string(), statusCode: z.number().optional() }),
  }),
  z.object({ type: z.literal("result"), sessionId: z.string() }),
  z.object({
    type: z.undefined().optional(),
    modelMetrics: z.record(
      z.string(),
      z.object({ usage: z.object({ inputTokens: z.number(), outputTokens: z.number() }) }),
    ),
  }),
]);

const PERMISSIONS = {
  everything: ["--allow-all"],
  edit: ["--allow-tool=write"],
  // With --deny-tool=write alone, the shell still writes.
  read: ["--available-tools=view,grep,glob"],
};

const USAGE_FILE = "usage.json";

/** With a vendor's own key the CLI needs no GitHub log-in, and has no default model. */
function ownProvider({ api, url, key }: ProxyAccess, model: string | undefined): Record<string, string> {
  const chosen = model ?? api.defaultModel;
  return {
    COPILOT_OFFLINE: "true",
    COPILOT_PROVIDER_TYPE: api.vendor,
    COPILOT_PROVIDER_BASE_URL: url,
    COPILOT_PROVIDER_API_KEY: key,
    COPILOT_MODEL: chosen,
    ...(/^gpt-[5-9]/.test(chosen) && { COPILOT_PROVIDER_WIRE_API: "responses" }),
  };
}

export const copilot: Adapter = {
  name: "copilot",
  title: "Copilot CLI",
  npm: {
    name: "@github/copilot",
    version: "1.0.102",
    program: `@github/copilot-${process.platform}-${process.arch}/copilot`,
  },
  apis: (model) => (!model ? [OPENAI, ANTHROPIC] : model.startsWith("claude") ? [ANTHROPIC] : [OPENAI]),
  efforts: EFFORTS,
  exposedLogin: { secret: "COPILOT_GITHUB_TOKEN", hosts: ["api.github.com", "*.githubcopilot.com"] },
  bypass: /--yolo|--allow-all/,
  sessionFiles: (id) => [`.copilot/session-state/${id}/{events.jsonl,workspace.yaml}`],
  recounts: { tokens: true, cost: false },
  noSession: /No session, task, or name matched/i,

  launch(call) {
    const { session, runner } = call;
    // The CLI cannot fork. On a runner it carries on a copy of the session, which comes to the same.
    if (session?.fork && !runner) return undefined;
    const args = [
      // Without -C, a resumed session works in the folder that it began in.
      ...["--output-format", "json", "--no-ask-user", "-C", call.folder],
      ...["--usage-output-file", `${call.home}/${USAGE_FILE}`],
      ...PERMISSIONS[call.may],
      ...call.scripts.map((script) => `--allow-tool=shell(${script}:*)`),
      ...listOtherFolders(call).flatMap((folder) => ["--add-dir", folder]),
      // With a vendor's own key, `view` reports success and shows the model nothing: https://github.com/github/copilot-sdk/issues/994
      ...(runner?.proxy ? call.pictures.flatMap((picture) => ["--attachment", picture]) : []),
      ...option("--model", call.model),
      ...option("--reasoning-effort", call.effort),
      ...(session ? [`--resume=${session.id}`] : []),
      // `skill` and `task` would offer the work tree's skills and custom agents.
      ...(runner ? ["--no-custom-instructions", "--disable-builtin-mcps", "--excluded-tools=skill,task"] : []),
      ...call.extraArgs,
    ];
    const env = runner && { COPILOT_AUTO_UPDATE: "false", ...(runner.proxy && ownProvider(runner.proxy, call.model)) };
    return { args, env, summaryFile: USAGE_FILE };
  },

  read(line, report) {
    const event = Event.safeParse(line).data;
    if (!event) return;
    if (event.type === "assistant.message") {
      report.text = event.data.content || report.text;
      report.failure = undefined;
    } else if (event.type === "tool.execution_start") report.progress(event.data.toolName, event.data.arguments);
    else if (event.type === "session.error")
      report.failure = { message: event.data.message, status: event.data.statusCode };
    else if (event.type === "result") report.sessionId = event.sessionId;
    else {
      for (const { usage } of Object.values(event.modelMetrics)) {
        report.inputTokens += usage.inputTokens;
        report.outputTokens += usage.outputTokens;
      }
    }
  },
};
