import { z } from "zod";
import { EFFORTS } from "../../config/config.js";
import { type Adapter, type Call, listOtherFolders, option } from "./adapter.js";
import { ANTHROPIC, GOOGLE, OPENAI } from "./model-apis.js";

const count = z.number().catch(0);

const Event = z.object({ sessionID: z.string().optional() }).and(
  z.discriminatedUnion("type", [
    z.object({ type: z.literal("step_start") }),
    z.object({ type: z.literal("text"), part: z.object({ text: z.string() }) }),
    z.object({
      type: z.literal("tool_use"),
      part: z.object({ tool: z.string(), state: z.object({ input: z.unknown().optional() }) }),
    }),
    z.object({
      type: z.literal("step_finish"),
      part: z.object({
        cost: count,
        tokens: z.object({
          input: count,
          output: count,
          reasoning: count,
          cache: z.object({ read: count, write: count }),
        }),
      }),
    }),
    z.object({
      type: z.literal("error"),
      error: z.object({
        name: z.string(),
        data: z.object({ message: z.string().optional(), statusCode: z.number().optional() }).optional(),
      }),
    }),
  ]),
);

const APIS = [ANTHROPIC, OPENAI, GOOGLE];
/** What opencode's client for each vendor expects at the end of a base URL. */
const VERSION_PATH: Record<string, string> = { anthropic: "/v1", google: "/v1beta" };
const SESSION_FILE = "opencode-session.json";
const CONFIG_FILES = ["opencode.json", "opencode.jsonc"];
const LOCK_FILE = { packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } } };
const SWITCHED_OFF = [
  "AUTOUPDATE",
  "MODELS_FETCH",
  "LSP_DOWNLOAD",
  "DEFAULT_PLUGINS",
  "PROJECT_CONFIG",
  "CLAUDE_CODE",
  "EXTERNAL_SKILLS",
];

/** opencode allows every tool unless it is told otherwise. */
function permissions(call: Call): Record<string, string> {
  const { may, scripts } = call;
  // These two download ripgrep from GitHub, which the sandbox blocks. The shell does their work.
  if (may === "everything") return { OPENCODE_PERMISSION: JSON.stringify({ grep: "deny", glob: "deny" }) };
  const allow = (patterns: string[]): object => Object.fromEntries(patterns.map((pattern) => [pattern, "allow"]));
  const external_directory = allow(listOtherFolders(call).map((one) => `${one}/*`));
  const rules =
    may === "read"
      ? { edit: "deny", bash: "deny", task: "deny", webfetch: "deny", external_directory }
      : {
          bash: { "*": "deny", ...allow(scripts.map((script) => `${script} *`)) },
          external_directory,
        };
  return { OPENCODE_PERMISSION: JSON.stringify(rules) };
}

export const opencode: Adapter = {
  name: "opencode",
  title: "opencode",
  npm: { name: "opencode-ai", version: "1.19.5", program: `opencode-${process.platform}-${process.arch}/bin/opencode` },
  apis: (model) => APIS.filter(({ vendor }) => !model || model.startsWith(`${vendor}/`)),
  efforts: EFFORTS,
  bypass: /--auto\b|--yolo|dangerously-skip-permissions/,
  sessionFiles: () => [SESSION_FILE],
  noSession: /Session not found/i,

  launch(call) {
    const { session, runner } = call;
    const args = [
      // Without a title, the CLI pays a model to think of one.
      ...["run", "--format", "json", "--title", "Towpath", "--dir", call.folder],
      ...(call.may === "everything" ? ["--auto"] : []),
      ...option("--model", call.model),
      ...option("--variant", call.effort),
      ...option("--session", session?.id),
      ...(session?.fork ? ["--fork"] : []),
      ...call.extraArgs,
    ];
    if (!runner?.proxy) return { args, env: permissions(call) };
    const { api, url, key } = runner.proxy;
    // Left to itself it picks by name, which gives an image model for Google and the dearest mode for OpenAI.
    const model = call.model?.slice(api.vendor.length + 1) ?? api.defaultModel;
    const options = { baseURL: url + (VERSION_PATH[api.vendor] ?? ""), apiKey: key };
    const settings = {
      model: `${api.vendor}/${model}`,
      share: "disabled",
      snapshot: false,
      enabled_providers: [api.vendor],
      // It refuses a model that is newer than itself, unless the model is listed.
      provider: { [api.vendor]: { options, models: { [model]: {} } } },
    };
    return {
      args,
      env: {
        ...permissions(call),
        ...Object.fromEntries(SWITCHED_OFF.map((feature) => [`OPENCODE_DISABLE_${feature}`, "1"])),
        OPENCODE_CONFIG_CONTENT: JSON.stringify(settings),
      },
      // Plugins load from these even with the project's configuration switched off.
      hidden: [
        ...CONFIG_FILES,
        ...[...CONFIG_FILES, "plugin", "plugins", "tool", "tools"].map((name) => `.opencode/${name}`),
      ],
      nestedInstructions: ["AGENTS.md", "CONTEXT.md"],
      // Otherwise it fetches its plugin library on every start.
      folders: [".config/opencode/node_modules"],
      files: { ".config/opencode/package-lock.json": JSON.stringify(LOCK_FILE) },
      // A copy of the CLI's database makes it hang in another folder.
      importArgs: session && ["import", ...session.files],
      exportSession: { file: SESSION_FILE, args: (id) => ["export", id] },
    };
  },

  read(line, report) {
    const event = Event.safeParse(line).data;
    report.sessionId ??= event?.sessionID;
    if (event?.type === "text") report.text = event.part.text;
    else if (event?.type === "tool_use") report.progress(event.part.tool, event.part.state.input);
    else if (event?.type === "step_finish") {
      const { cost, tokens } = event.part;
      report.inputTokens += tokens.input + tokens.cache.read + tokens.cache.write;
      report.outputTokens += tokens.output + tokens.reasoning;
      // A model whose price the CLI does not know costs 0.
      if (cost > 0) report.cost = (report.cost ?? 0) + cost;
    } else if (event?.type === "error") {
      const { name, data } = event.error;
      report.failure = { message: data?.message ?? name, status: data?.statusCode };
    }
  },
};
