import { extractUsage, findProvider, type Provider } from "@pydantic/genai-prices";
import { z } from "zod";
import type { ModelApi } from "../model-apis.js";
import type { Purchase, Tokens } from "./prices.js";

const CHARACTERS_PER_TOKEN = 4;

const name = z.string().min(1).optional().catch(undefined);
const counts = z.record(z.string(), z.unknown()).optional().catch(undefined);

/** A whole answer, or one event of a streamed one, in any of the APIs. */
const Answer = z.object({ model: name, modelVersion: name, service_tier: name, usage: counts, usageMetadata: counts });

/** Anthropic bills these beside the answer, and leaves them out of its totals. */
const EXTRA_ITERATIONS = ["compaction", "advisor_message"];

export interface ModelRequest {
  vendor: ModelApi["vendor"];
  /** The price table's name for the shape of the answer. */
  flavor: "default" | "chat" | "responses";
  model?: string;
  /** Parsed, or the text if it is no JSON. */
  body: unknown;
}

/** Follows the answer to one model request, and says what has been bought with it. */
export class AnswerUsage {
  /** The API's own counts. Those of a stream are running totals, and a later event may leave some out. */
  private readonly counts: Record<string, unknown> = {};
  private tokens: Tokens = {};
  private model?: string;
  private serviceTier?: string;
  /** What the model has written since its output was last counted. */
  private uncountedCharacters = 0;
  private hasFailed = false;

  constructor(private readonly request: ModelRequest) {}

  /** Returns whether the event had counts. */
  read(json: unknown): boolean {
    const event = Object(json);
    const answer = Answer.safeParse(event.response ?? event.message ?? event).data;
    this.model = answer?.model ?? answer?.modelVersion ?? this.model;
    this.serviceTier = answer?.service_tier ?? this.serviceTier;
    this.hasFailed ||= Boolean(event.error) || ["error", "response.failed"].includes(event.type);
    this.uncountedCharacters += countText(
      event.delta ?? event.choices ?? event.candidates ?? event.content ?? event.output,
    );

    const counted = answer?.usage ?? answer?.usageMetadata;
    if (!counted) return false;
    for (const [key, count] of Object.entries(counted)) this.counts[key] = count || this.counts[key] || 0;
    const tokens = this.extract(this.counts);
    if ((tokens.output_tokens ?? 0) > (this.tokens.output_tokens ?? 0)) this.uncountedCharacters = 0;
    this.tokens = tokens;
    return true;
  }

  /** What the API has reported so far. */
  listReported(): Purchase[] {
    const iterations: unknown[] = Array.isArray(this.counts.iterations) ? this.counts.iterations : [];
    const extra = iterations.map((one) => Object(one)).filter(({ type }) => EXTRA_ITERATIONS.includes(type));
    return [this.describe(this.tokens), ...extra.map((one) => this.describe(this.extract(one), name.parse(one.model)))];
  }

  /** For an answer that has ended. What the API did not get to count is guessed from the length of the text. */
  listFinal(): Purchase[] {
    const [, ...extra] = this.listReported();
    const { input_tokens: input, output_tokens: output = 0 } = this.tokens;
    const guess = (characters: number): number => Math.ceil(characters / CHARACTERS_PER_TOKEN);
    // A stream can bring a rate limit or an overload as its first event.
    if (this.hasFailed && !input && this.uncountedCharacters === 0) return extra;
    const guessed = {
      input_tokens: input || guess(countText(this.request.body)),
      output_tokens: output + guess(this.uncountedCharacters),
    };
    return [this.describe({ ...this.tokens, ...guessed }), ...extra];
  }

  private describe(tokens: Tokens, ownModel?: string): Purchase {
    const models = ownModel ? [ownModel] : [this.model, this.request.model].flatMap((model) => model ?? []);
    return { tokens, models, serviceTier: this.serviceTier };
  }

  private extract(usage: object): Tokens {
    const { vendor, flavor } = this.request;
    try {
      return extractUsage(findProvider({ providerId: vendor }) as Provider, { usage, usageMetadata: usage }, flavor)
        .usage;
    } catch {
      // Counts that make no sense are as good as none.
      return {};
    }
  }
}

/** Base64, as of a picture or of encrypted reasoning, whose length says little about its tokens. */
const ENCODED = /^[\w+/=:;,-]{500}/;

function countText(json: unknown): number {
  let characters = 0;
  const values = [json];
  while (values.length > 0) {
    const value = values.pop();
    if (typeof value === "string") characters += ENCODED.test(value) ? 0 : value.length;
    else if (typeof value === "object" && value)
      for (const [key, inner] of Object.entries(value)) if (key !== "type" && key !== "role") values.push(inner);
  }
  return characters;
}
