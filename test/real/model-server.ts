import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, request } from "node:http";
import type { AddressInfo } from "node:net";
import { resolve } from "node:path";
import { afterEach } from "@jest/globals";
import { USAGE } from "../runtime/agents/vendor-answers.js";
import { asStream, ERRORS, type ErrorAnswer, vendorOf } from "../runtime/agents/vendor-errors.js";
import { loadToolPackage } from "./tools.js";

const { LLMock } = loadToolPackage("@copilotkit/aimock");

export type AgentName = "claude" | "codex" | "copilot" | "gemini" | "opencode";

/** A tool call. Paths are relative to the folder that the CLI says it is in, but a picture to `view` has a whole path. */
type Action =
  | { shell: string }
  | { read: string }
  | { view: string }
  | { search: string }
  | { write: string; content: string }
  | { tool: string; input: object };

/** How the server answers one request. */
export type Move =
  | Action
  | { say: string }
  | { status: number; retryAfter?: number }
  | { error: keyof typeof ERRORS.anthropic; inStream?: true }
  | { hang: true };

export const tagged = (tag: "result" | "questions", value: object): Move => ({
  say: `<towpath-${tag}>\n${JSON.stringify(value)}\n</towpath-${tag}>`,
});

export interface ModelRequest {
  path: string;
  headers: IncomingHttpHeaders;
  body: string;
}

/** A model for each CLI that it sends plain function tools to. */
export const MODELS: Record<AgentName, string> = {
  claude: "claude-sonnet-4-6",
  codex: "gpt-5.5",
  copilot: "gpt-4.1",
  gemini: "gemini-2.5-pro",
  opencode: "anthropic/claude-sonnet-4-6",
};

/** Any other name is refused, as a vendor refuses a model that it has retired. */
const OFFERED = [
  ...["claude-sonnet-4-6", "claude-sonnet-5-5", "claude-opus-5-6"],
  ...["gpt-4.1", "gpt-5.5", "gpt-6.3-astra"],
  ...[
    "gemini-2.5-pro",
    "gemini-pro-latest",
    "gemini-3.1-pro-preview-customtools",
    "gemini-3.5-flash-lite",
    "gemini-3.8-flash",
  ],
];

function modelOf({ path, body }: ModelRequest): string | undefined {
  return /\/models\/(.+):/.exec(path)?.[1] ?? (body ? JSON.parse(body).model : undefined);
}

const described = (command: string) => ({ command, description: "Run a command" });
const SHELL = {
  claude: (command) => ["Bash", { command }],
  codex: (cmd) => ["exec_command", { cmd }],
  copilot: (command) => ["bash", described(command)],
  gemini: (command) => ["run_shell_command", { command }],
  opencode: (command) => ["bash", described(command)],
} satisfies Record<AgentName, (command: string) => [string, object]>;

const READ = {
  claude: (file_path) => ["Read", { file_path }],
  codex: (path) => SHELL.codex(`cat '${path}'`),
  copilot: (path) => ["view", { path }],
  gemini: (file_path) => ["read_file", { file_path }],
  opencode: (filePath) => ["read", { filePath }],
} satisfies Record<AgentName, (path: string) => [string, object]>;

const SEARCH = {
  claude: (pattern) => SHELL.claude(`grep -r '${pattern}' .`),
  codex: (pattern) => SHELL.codex(`rg '${pattern}' .`),
  copilot: (pattern) => ["grep", { pattern, output_mode: "content" }],
  gemini: (pattern) => ["grep_search", { pattern }],
  opencode: (pattern) => SHELL.opencode(`grep -r '${pattern}' .`),
} satisfies Record<AgentName, (pattern: string) => [string, object]>;

const WRITE = {
  claude: (file_path, content) => ["Write", { file_path, content }],
  codex: (path, content) => {
    const lines = content.replace(/\n$/, "").replace(/^/gm, "+");
    return SHELL.codex(`apply_patch <<'PATCH'\n*** Begin Patch\n*** Add File: ${path}\n${lines}\n*** End Patch\nPATCH`);
  },
  copilot: (path, file_text) => ["create", { path, file_text }],
  gemini: (file_path, content) => ["write_file", { file_path, content }],
  opencode: (filePath, content) => ["write", { filePath, content }],
} satisfies Record<AgentName, (path: string, content: string) => [string, object]>;

function toolCall(agent: AgentName, move: Action, body: string) {
  if ("tool" in move) return [move.tool, move.input];
  if ("shell" in move) return SHELL[agent](move.shell);
  if ("view" in move) return agent === "codex" ? ["view_image", { path: move.view }] : READ[agent](move.view);
  if ("search" in move) return SEARCH[agent](move.search);
  const folder = body.match(WORK_TREE)?.at(-1) ?? "";
  return "read" in move
    ? READ[agent](resolve(folder, move.read))
    : WRITE[agent](`${folder}/${move.write}`, move.content);
}

/** On a runner, and on a person's computer. */
const WORK_TREE = /(\/[\w.-]+)+\/(checkout-\d+\/files|towpath-cli-\w+\/project-\w+)/g;

function responseTo(agent: AgentName, move: Action | { say: string }, body: string) {
  if ("say" in move) return { content: move.say };
  const [name, parameters] = toolCall(agent, move, body);
  return { toolCalls: [{ name, arguments: JSON.stringify(parameters) }] };
}

/** The mock knows nothing of cached or reasoning tokens, so its counts are replaced with the vendors' own shapes. */
function withUsage(path: string, answer: string): string {
  const openai = path.includes("/responses") ? USAGE.responses : USAGE.chat;
  function replace(this: { type?: string; content?: unknown[] }, key: string, value: unknown): unknown {
    if (key === "usageMetadata") return USAGE.gemini;
    if (key !== "usage" || !value) return value;
    if (!path.includes("/messages")) return openai;
    if (this.type === "message_delta") return { output_tokens: USAGE.anthropic.output_tokens };
    return { ...USAGE.anthropic, ...(this.content?.length === 0 && { output_tokens: 1 }) };
  }
  return answer.replace(/(?<=^(data: )?)\{.*/gm, (json) => JSON.stringify(JSON.parse(json), replace));
}

const running: (() => Promise<void>)[] = [];
afterEach(() => Promise.all(running.splice(0).map((stop) => stop())));

/**
 * A loopback server that speaks Anthropic's, OpenAI's and Google's APIs, and answers as the test tells it to. It is
 * stopped when the test ends.
 */
export async function startModelServer(agent: AgentName) {
  const key = `real-key-${crypto.randomUUID()}`;
  const requests: ModelRequest[] = [];
  let next: (body: string) => Move = () => ({ say: "Nothing was scripted." });
  const responses: ReturnType<typeof responseTo>[] = [];

  const mock = new LLMock({ port: 0, host: "127.0.0.1" });
  mock.on({ predicate: () => true }, () => responses.shift());
  await mock.start();

  const front = createServer(async (asked, answer) => {
    const body = Buffer.concat(await asked.toArray()).toString();
    const { headers, method, url: path = "" } = asked;
    requests.push({ path, headers, body });
    const model = modelOf({ path, headers, body });
    const isOffered = model === undefined || OFFERED.includes(model);
    const move = !JSON.stringify(headers).includes(key) ? { status: 401 } : isOffered ? next(body) : { error: "model" };
    if ("hang" in move) return;
    if ("error" in move) {
      const error: ErrorAnswer = ERRORS[vendorOf(path)][move.error];
      if (move.inStream) answer.writeHead(200, { "content-type": "text/event-stream" }).end(asStream(path, error));
      else {
        answer.writeHead(error.status, { "content-type": "application/json", ...error.headers });
        answer.end(JSON.stringify(error.body).replace("MODEL", model));
      }
      return;
    }
    if ("status" in move) {
      const { status: code, retryAfter } = move;
      answer.writeHead(code, { "content-type": "application/json", ...(retryAfter && { "retry-after": retryAfter }) });
      answer.end(JSON.stringify({ type: "error", error: { code, type: "api_error", message: "Scripted error" } }));
      return;
    }
    responses.push(responseTo(agent, move, body));
    request(mock.url + path, { method, headers }, async (reply) => {
      const text = Buffer.concat(await reply.toArray()).toString();
      answer.writeHead(reply.statusCode ?? 500, { "content-type": reply.headers["content-type"] });
      answer.end(withUsage(path, text));
    })
      .on("error", () => answer.destroy())
      .end(body);
  });
  await once(front.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(front.address() as AddressInfo).port}`;
  running.push(() => {
    front.close().closeAllConnections();
    return mock.stop();
  });

  return {
    key,
    requests,
    /** The one key that this server takes, and its address, for every vendor. */
    keys: { ANTHROPIC_API_KEY: key, OPENAI_API_KEY: key, GEMINI_API_KEY: key },
    urls: { ANTHROPIC_BASE_URL: url, OPENAI_BASE_URL: `${url}/v1`, GOOGLE_GEMINI_BASE_URL: url },
    /** Answers the next requests with these moves, one each, and forgets the earlier requests. */
    play(...moves: Move[]) {
      this.decide(() => moves.shift() ?? { say: "The script has run out." });
    },
    /** Likewise, but chooses each answer from the request's JSON text, which holds the whole conversation. */
    decide(choose: (body: string) => Move) {
      requests.length = 0;
      next = choose;
    },
    sent: () => requests.map(({ body }) => body).join("\n"),
  };
}
