/** A secret that the key proxy can stand in for, with the vendor's API that it opens. */
export interface ModelApi {
  vendor: "anthropic" | "openai" | "google";
  /** The variable that holds the secret. */
  secret: string;
  /** The header that carries it. `authorization` carries it as a bearer token. */
  header: string;
  baseUrlVariable: string;
  baseUrl: string;
  /** For a CLI that is not the vendor's own, when no model is set. Towpath names no other models. */
  defaultModel: string;
  /** `METHOD /path` under the base URL. Files, batches, stored responses and account routes are left out. */
  routes: RegExp;
}

export const ANTHROPIC: ModelApi = {
  vendor: "anthropic",
  secret: "ANTHROPIC_API_KEY",
  header: "x-api-key",
  baseUrlVariable: "ANTHROPIC_BASE_URL",
  baseUrl: "https://api.anthropic.com",
  defaultModel: "claude-sonnet-5-5",
  routes: /^(POST \/v1\/messages(\/count_tokens)?|GET \/v1\/models)$/,
};

export const CLAUDE_SUBSCRIPTION: ModelApi = {
  ...ANTHROPIC,
  secret: "CLAUDE_CODE_OAUTH_TOKEN",
  header: "authorization",
};

export const OPENAI: ModelApi = {
  vendor: "openai",
  secret: "OPENAI_API_KEY",
  header: "authorization",
  baseUrlVariable: "OPENAI_BASE_URL",
  baseUrl: "https://api.openai.com/v1",
  defaultModel: "gpt-5.5",
  routes: /^(POST \/(responses(\/compact)?|chat\/completions)|GET \/models)$/,
};

export const GOOGLE: ModelApi = {
  vendor: "google",
  secret: "GEMINI_API_KEY",
  header: "x-goog-api-key",
  baseUrlVariable: "GOOGLE_GEMINI_BASE_URL",
  baseUrl: "https://generativelanguage.googleapis.com",
  defaultModel: "gemini-pro-latest",
  routes: /^POST \/v1(beta)?\/models\/[\w.-]+:(generateContent|streamGenerateContent|countTokens)$/,
};
