import { z } from "zod";
import { type Adapter, listOtherFolders, option } from "./adapter.js";
import { GOOGLE } from "./model-apis.js";

const Event = z.discriminatedUnion("type", [
  z.object({ type: z.literal("init"), session_id: z.string() }),
  z.object({ type: z.literal("message"), role: z.literal("assistant"), content: z.string() }),
  z.object({ type: z.literal("tool_use"), tool_name: z.string(), parameters: z.unknown().optional() }),
  z.object({
    type: z.literal("result"),
    status: z.string(),
    error: z.object({ message: z.string() }).optional(),
    stats: z.object({ input_tokens: z.number(), output_tokens: z.number() }).optional(),
  }),
]);

/** The default mode offers no tool that writes when nobody is there to ask. */
const APPROVAL = { everything: "yolo", edit: "auto_edit", read: "default" };

const SETTINGS = {
  security: { auth: { selectedType: "gemini-api-key" } },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  advanced: { ignoreLocalEnv: true },
  skills: { enabled: false },
  hooksConfig: { enabled: false },
};

/**
 * No setting turns GEMINI.md off, and it is looked for in every folder that the agent touches. This fails the check by
 * which the CLI finds one. Unlike a mount, it leaves the file for the agent to work on.
 */
const PRELOAD = `
delete process.env.NODE_OPTIONS;
const { promises, constants } = require("node:fs");
const { access } = promises;
promises.access = (path, mode) =>
  mode === constants.R_OK && String(path).endsWith("/GEMINI.md") ? access("") : access(path, mode);
require("node:module").syncBuiltinESMExports();
`;

export const gemini: Adapter = {
  name: "gemini",
  title: "Gemini CLI",
  npm: { name: "@google/gemini-cli", version: "0.72.0", program: "@google/gemini-cli/bundle/gemini.js" },
  apis: () => [GOOGLE],
  efforts: [],
  bypass: /yolo|(^| )-y( |$)/,
  sessionFiles: (id) => [`.gemini/tmp/*/chats/session-*${id.slice(0, 8)}.jsonl`],
  noSession: /Error (resuming|importing) session/i,

  launch(call) {
    const { session, runner } = call;
    // Only a session's file can be forked, and on a person's computer the CLI keeps it.
    if (session?.fork && !runner) return undefined;
    const args = [
      ...["-o", "stream-json", "--skip-trust", "--approval-mode", APPROVAL[call.may]],
      ...call.scripts.map((script) => `--allowed-tools=run_shell_command(${script})`),
      ...listOtherFolders(call).flatMap((folder) => ["--include-directories", folder]),
      ...option("-m", call.model),
      // --resume finds only the sessions that began in this folder.
      ...(runner ? option("--session-file", session?.files[0]) : option("--resume", session?.id)),
      ...call.extraArgs,
    ];
    if (!runner?.proxy) return { args };
    return {
      args,
      env: {
        GOOGLE_GEMINI_BASE_URL: runner.proxy.url,
        GEMINI_API_KEY: runner.proxy.key,
        GEMINI_CLI_NO_RELAUNCH: "true",
        NODE_OPTIONS: `--require ${JSON.stringify(`${call.home}/preload.cjs`)}`,
      },
      files: { ".gemini/settings.json": JSON.stringify(SETTINGS), "preload.cjs": PRELOAD },
      hidden: [".gemini/agents"],
    };
  },

  read(line, report) {
    const event = Event.safeParse(line).data;
    if (event?.type === "init") report.sessionId = event.session_id;
    else if (event?.type === "message") report.text += event.content;
    else if (event?.type === "tool_use") {
      report.text = "";
      report.progress(event.tool_name, event.parameters);
    } else if (event?.type === "result") {
      report.inputTokens = event.stats?.input_tokens ?? 0;
      report.outputTokens = event.stats?.output_tokens ?? 0;
      if (event.status === "success") return;
      const message = event.error?.message ?? event.status;
      const status = /\b(?:code|status)\W{1,4}(\d{3})\b/.exec(message)?.[1];
      report.failure = { message, status: status ? Number(status) : /quota/i.test(message) ? 429 : undefined };
    }
  },
};
