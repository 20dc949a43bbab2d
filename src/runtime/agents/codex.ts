import { stringify } from "smol-toml";
import { z } from "zod";
import { EFFORTS } from "../../config/config.js";
import { type Adapter, option } from "./adapter.js";
import { OPENAI } from "./model-apis.js";

const Event = z.discriminatedUnion("type", [
  z.object({ type: z.literal("thread.started"), thread_id: z.string() }),
  z.object({
    type: z.literal("item.completed"),
    item: z.object({
      type: z.string(),
      text: z.string().optional(),
      command: z.string().optional(),
      changes: z.array(z.unknown()).optional(),
    }),
  }),
  z.object({
    type: z.literal("turn.completed"),
    usage: z.object({ input_tokens: z.number(), output_tokens: z.number() }),
  }),
  z.object({ type: z.literal("turn.failed"), error: z.object({ message: z.string() }) }),
]);

const SANDBOX = { everything: "danger-full-access", edit: "workspace-write", read: "read-only" };

export const codex: Adapter = {
  name: "codex",
  title: "Codex",
  npm: { name: "@openai/codex", version: "0.177.4", program: "@openai/codex/bin/codex.js" },
  apis: () => [OPENAI],
  efforts: EFFORTS,
  bypass: /dangerously-bypass|danger-full-access|--yolo/,
  sessionFiles: () => [".codex/sessions/**/rollout-*.jsonl"],
  recounts: { tokens: true, cost: false },
  noSession: /no rollout found|no saved session|thread not found|thread\/(resume|fork) failed/i,

  launch(call) {
    const { session, runner } = call;
    const args = [
      // Without -C, a resumed session works in the folder that it began in.
      ...["exec", "--json", "--skip-git-repo-check", "-C", call.folder, "-s", SANDBOX[call.may]],
      ...call.writableFolders.flatMap((folder) => ["--add-dir", folder]),
      ...option("-m", call.model),
      ...option("-c", call.effort && `model_reasoning_effort=${call.effort}`),
      ...call.extraArgs,
      ...(session ? [session.fork ? "fork" : "resume", session.id] : []),
      "-",
    ];
    if (!runner?.proxy) return { args };
    const settings = {
      model_provider: "towpath",
      model_providers: {
        towpath: { name: "towpath", base_url: runner.proxy.url, env_key: "CODEX_API_KEY", wire_api: "responses" },
      },
      projects: { [call.folder]: { trust_level: "untrusted" } },
      approval_policy: "never",
      project_doc_max_bytes: 0,
      skills: { include_instructions: false },
      // A login shell would replace the sandbox's PATH.
      allow_login_shell: false,
      check_for_update_on_startup: false,
      analytics: { enabled: false },
      feedback: { enabled: false },
      features: { plugins: false },
    };
    return { args, env: { CODEX_API_KEY: runner.proxy.key }, files: { ".codex/config.toml": stringify(settings) } };
  },

  read(line, report) {
    const event = Event.safeParse(line).data;
    if (event?.type === "thread.started") report.sessionId = event.thread_id;
    else if (event?.type === "item.completed") {
      const { type, text, command, changes } = event.item;
      if (type === "agent_message") report.text = text ?? "";
      if (command) report.progress("shell", { command });
      for (const change of changes ?? []) report.progress("edit", change);
    } else if (event?.type === "turn.completed") {
      report.inputTokens = event.usage.input_tokens;
      report.outputTokens = event.usage.output_tokens;
    } else if (event?.type === "turn.failed") {
      const { message } = event.error;
      const status = /status:? (\d{3})\b/.exec(message)?.[1];
      report.failure = { message, status: status ? Number(status) : undefined };
    }
  },
};
