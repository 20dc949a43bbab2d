export type Vendor = "anthropic" | "openai" | "google";

export interface ErrorAnswer {
  status: number;
  body: object;
  headers?: Record<string, string>;
}

const anthropic = (status: number, type: string, message: string, headers?: Record<string, string>) => ({
  status,
  body: { type: "error", error: { type, message } },
  headers,
});
const openai = (status: number, type: string, code: string, message: string) => ({
  status,
  body: { error: { message, type, param: null, code } },
});
const google = (code: number, status: string, message: string, details: object[] = []) => ({
  status: code,
  body: { error: { code, message, status, details } },
});

const OVER_QUOTA = "You exceeded your current quota, please check your plan and billing details.";
const googleQuota = (period: string) =>
  google(429, "RESOURCE_EXHAUSTED", `${OVER_QUOTA}\nPlease retry in 2.5s.`, [
    {
      "@type": "type.googleapis.com/google.rpc.QuotaFailure",
      violations: [{ quotaId: `GenerateRequestsPer${period}PerProjectPerModel` }],
    },
    { "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: "2s" },
  ]);

/** When the limits below end. */
export const LIMIT_END = new Date("2099-02-01T00:00:00Z");

/** How each vendor refuses a request, by cause. Only Anthropic's API serves a subscription. */
export const ERRORS = {
  anthropic: {
    credit: anthropic(400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API."),
    quota: anthropic(
      400,
      "invalid_request_error",
      "You have reached your specified API usage limits. You will regain access on 2099-02-01 at 00:00 UTC.",
    ),
    subscription: anthropic(429, "rate_limit_error", "This request would exceed your account's rate limit.", {
      "anthropic-ratelimit-unified-status": "rejected",
      "anthropic-ratelimit-unified-representative-claim": "five_hour",
      "anthropic-ratelimit-unified-reset": String(LIMIT_END.getTime() / 1000),
    }),
    rate: anthropic(429, "rate_limit_error", "This request would exceed your organization's rate limit."),
    outage: anthropic(529, "overloaded_error", "Overloaded"),
    model: anthropic(404, "not_found_error", "model: MODEL"),
    context: anthropic(400, "invalid_request_error", "prompt is too long: 1000001 tokens > 1000000 maximum"),
  },
  openai: {
    credit: openai(429, "insufficient_quota", "credit_balance_exhausted", OVER_QUOTA),
    quota: openai(429, "insufficient_quota", "project_spend_limit_exceeded", OVER_QUOTA),
    rate: openai(429, "tokens", "rate_limit_exceeded", "Rate limit reached on tokens per min (TPM)."),
    outage: openai(503, "server_error", "server_error", "The server had an error while processing your request."),
    model: openai(404, "invalid_request_error", "model_not_found", "The model `MODEL` does not exist."),
    context: openai(400, "invalid_request_error", "context_length_exceeded", "Your input exceeds the context window."),
  },
  google: {
    credit: google(429, "RESOURCE_EXHAUSTED", "Your prepayment credits are depleted."),
    quota: googleQuota("Day"),
    rate: googleQuota("Minute"),
    outage: google(503, "UNAVAILABLE", "The model is overloaded."),
    model: google(404, "NOT_FOUND", "models/MODEL is not found for API version v1beta."),
    context: google(400, "INVALID_ARGUMENT", "The input token count (1048577) exceeds the maximum allowed (1048576)."),
  },
} satisfies Record<Vendor, Record<string, ErrorAnswer>>;

export function vendorOf(path: string): Vendor {
  return path.includes("/messages") ? "anthropic" : path.includes("/models/") ? "google" : "openai";
}

/** The same error as the last event of a stream that began with 200. */
export function asStream(path: string, { body }: ErrorAnswer) {
  if (path.includes("/messages")) return `event: error\ndata: ${JSON.stringify(body)}\n\n`;
  if (!path.includes("/responses")) return `data: ${JSON.stringify(body)}\n\n`;
  const event = { type: "response.failed", sequence_number: 0, response: { id: "resp_1", status: "failed", ...body } };
  return `event: response.failed\ndata: ${JSON.stringify(event)}\n\n`;
}
