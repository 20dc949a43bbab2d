import { z } from "zod";
import { type Adapter, type Call, listOtherFolders, option } from "./adapter.js";
import { ANTHROPIC, CLAUDE_SUBSCRIPTION } from "./model-apis.js";

const count = z.number().catch(0);

const Event = z.union([
  z.object({ type: z.literal("system"), subtype: z.literal("init"), session_id: z.string() }),
  z.object({ type: z.literal("system"), subtype: z.literal("api_retry"), error_status: count }),
  z.object({
    type: z.literal("assistant"),
    message: z.object({ content: z.array(z.object({ name: z.string().optional(), input: z.unknown().optional() })) }),
  }),
  z.object({
    type: z.literal("result"),
    subtype: z.string().catch(""),
    is_error: z.boolean().catch(false),
    result: z.string().catch(""),
    errors: z.array(z.string()).catch([]),
    api_error_status: z.number().optional().catch(undefined),
    total_cost_usd: z.number().optional(),
    modelUsage: z
      .record(
        z.string(),
        z.object({
          inputTokens: count,
          cacheReadInputTokens: count,
          cacheCreationInputTokens: count,
          outputTokens: count,
        }),
      )
      .catch({}),
  }),
]);

function permissions({ may, scripts }: Call): string[] {
  if (may === "everything") return ["--permission-mode", "bypassPermissions"];
  if (may === "read") return ["--permission-mode", "dontAsk", "--tools", "Read,Grep,Glob"];
  return ["--permission-mode", "acceptEdits", ...scripts.flatMap((script) => ["--allowedTools", `Bash(${script}:*)`])];
}

export const claude: Adapter = {
  name: "claude",
  title: "Claude Code",
  npm: {
    name: "@anthropic-ai/claude-code",
    version: "2.1.358",
    program: `@anthropic-ai/claude-code-${process.platform}-${process.arch}/claude`,
  },
  apis: () => [ANTHROPIC, CLAUDE_SUBSCRIPTION],
  efforts: ["low", "medium", "high", "xhigh", "max"],
  bypass: /dangerously-skip-permissions|bypassPermissions/,
  sessionFiles: (id) => [`.claude/projects/*/${id}.jsonl`],
  recounts: { tokens: true, cost: true },
  noSession: /No conversation found/i,

  launch(call) {
    const { session, runner } = call;
    const args = [
      ...["-p", "--output-format", "stream-json", "--verbose"],
      ...permissions(call),
      ...listOtherFolders(call).flatMap((folder) => ["--add-dir", folder]),
      ...option("--model", call.model),
      ...option("--effort", call.effort),
      // On a runner the proxy holds it to the budget.
      ...(runner ? [] : ["--max-budget-usd", Math.max(call.maxCost, 0.01).toFixed(2)]),
      ...option("--resume", session?.id),
      ...(session?.fork ? ["--fork-session"] : []),
      // No other switch stops the work tree's hooks, `apiKeyHelper`, MCP servers and CLAUDE.md all at once.
      ...(runner ? ["--setting-sources", "user", "--strict-mcp-config"] : []),
      ...call.extraArgs,
    ];
    // It would wait ten minutes for a server that was left running, and a task that ends late would replace its answer.
    const env = { CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1" };
    if (!runner?.proxy) return { args, env };
    const { api, url, key } = runner.proxy;
    return {
      args,
      env: {
        ...env,
        ANTHROPIC_BASE_URL: url,
        [api.secret]: key,
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
        CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1",
      },
    };
  },

  read(line, report) {
    const event = Event.safeParse(line).data;
    if (event?.type === "system") {
      if (event.subtype === "init") report.sessionId = event.session_id;
      else report.retrying = event.error_status;
    } else if (event?.type === "assistant") {
      for (const { name, input } of event.message.content) if (name) report.progress(name, input);
    } else if (event?.type === "result") {
      const models = Object.values(event.modelUsage);
      report.inputTokens = models.reduce(
        (sum, one) => sum + one.inputTokens + one.cacheReadInputTokens + one.cacheCreationInputTokens,
        0,
      );
      report.outputTokens = models.reduce((sum, one) => sum + one.outputTokens, 0);
      report.cost = event.total_cost_usd;
      report.text = event.result;
      // `subtype` says `success` after an API error.
      if (event.is_error) {
        report.failure = {
          message: [event.result, ...event.errors].join("\n"),
          status: event.api_error_status,
          overBudget: event.subtype === "error_max_budget_usd",
        };
      }
    }
  },
};
