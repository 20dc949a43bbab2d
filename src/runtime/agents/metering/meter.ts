import type { Transform } from "node:stream";
import type { ModelApi } from "../model-apis.js";
import { parseJson } from "../transcript.js";
import { createAnswerReader } from "./answer-reader.js";
import { AnswerUsage } from "./answer-usage.js";
import { describeUnknownModels, type Purchase, priceOf } from "./prices.js";

export interface Metered {
  inputTokens: number;
  outputTokens: number;
  cost: number;
}

export interface MeteredRequest {
  /** To send in place of the agent's. */
  body: Buffer;
  /** The body of a successful answer goes through this, which emits `json` for each of its events. */
  reader: Transform;
  /** For a request that the vendor may bill, once its answer has ended or been cut short. */
  settle(): void;
}

/** Adds up what one call's model requests cost. Importing it loads the price table. */
export class Meter {
  readonly total: Metered = { inputTokens: 0, outputTokens: 0, cost: 0 };
  private readonly unknownModels = new Set<string>();

  constructor(
    private readonly vendor: ModelApi["vendor"],
    private readonly onCost: (dollars: number) => void,
  ) {}

  get priceNote(): string | undefined {
    return this.unknownModels.size > 0 ? describeUnknownModels([...this.unknownModels]) : undefined;
  }

  open(path: string, sent: Buffer): MeteredRequest {
    const text = sent.toString();
    const body = parseJson(text) ?? text;
    const { model, stream, stream_options: options } = Object(body);
    const flavor = path.startsWith("/chat/") ? "chat" : path.startsWith("/responses") ? "responses" : "default";
    const named = /\/models\/(.+):/.exec(path)?.[1] ?? (typeof model === "string" ? model : undefined);
    const usage = new AnswerUsage({ vendor: this.vendor, flavor, model: named, body });

    let counted: Metered = { inputTokens: 0, outputTokens: 0, cost: 0 };
    // Counted as the events come, since an agent may send its next request before this answer has closed.
    const count = (purchases: Purchase[]): void => {
      const [before, now] = [counted, this.price(purchases)];
      counted = now;
      for (const key of Object.keys(now) as (keyof Metered)[]) this.total[key] += now[key] - before[key];
      if (now.cost !== before.cost) this.onCost(now.cost - before.cost);
    };
    const read = (json: unknown): void => {
      if (usage.read(json)) count(usage.listReported());
    };

    // A chat's stream has counts only if they are asked for, in a last event that a client may not expect.
    const mustAsk = flavor === "chat" && stream === true && options?.include_usage !== true;
    const asking = mustAsk && JSON.stringify({ ...Object(body), stream_options: { ...options, include_usage: true } });
    return {
      body: asking ? Buffer.from(asking) : sent,
      reader: createAnswerReader(mustAsk ? isOnlyUsage : undefined).on("json", read),
      settle: () => count(usage.listFinal()),
    };
  }

  private price(purchases: readonly Purchase[]): Metered {
    const sum = { inputTokens: 0, outputTokens: 0, cost: 0 };
    for (const purchase of purchases) {
      const { cost, isKnown } = priceOf(this.vendor, purchase);
      if (!isKnown && cost > 0) this.unknownModels.add(purchase.models[0] ?? "unnamed");
      sum.inputTokens += purchase.tokens.input_tokens ?? 0;
      sum.outputTokens += purchase.tokens.output_tokens ?? 0;
      sum.cost += cost;
    }
    return sum;
  }
}

function isOnlyUsage(json: unknown): boolean {
  const { usage, choices } = Object(json);
  return Boolean(usage) && !choices?.length;
}
