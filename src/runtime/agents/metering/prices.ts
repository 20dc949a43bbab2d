import { calcPrice, type PriceOptions, type Provider, type Usage } from "@pydantic/genai-prices";
import type { ModelApi } from "../model-apis.js";

/** Counts under the price table's names. `input_tokens` includes cached ones, and `output_tokens` reasoning. */
export type Tokens = Usage;

export interface Purchase {
  tokens: Tokens;
  /** The names that the model goes by. The first that the table knows decides. */
  models: readonly string[];
  serviceTier?: string;
}

/** US dollars for a million tokens. They are high, so that a cap errs on the safe side. */
const UNKNOWN_MODEL_PRICES = { input_mtok: 10, cache_read_mtok: 1, cache_write_mtok: 12.5, output_mtok: 50 };
const MAX_NAMED_MODELS = 3;

const ANY_MODEL: Provider = {
  id: "unknown",
  name: "Unknown",
  api_pattern: "",
  models: [{ id: "unknown", match: { starts_with: "" }, prices: UNKNOWN_MODEL_PRICES }],
};

/** In US dollars, at list prices. Only the data that the package bundles is used. */
export function priceOf(vendor: ModelApi["vendor"], purchase: Purchase): { cost: number; isKnown: boolean } {
  const { tokens, models, serviceTier } = purchase;
  const priceContext = serviceTier ? { service_tier: serviceTier } : undefined;
  for (const model of models) {
    // A gateway may serve another vendor's model, and put a prefix such as `anthropic/` before its name.
    const name = model.slice(model.lastIndexOf("/") + 1);
    const cost = calculate(tokens, name, { providerId: vendor, priceContext }) ?? calculate(tokens, name, {});
    if (cost !== undefined) return { cost, isKnown: true };
  }
  return { cost: calculate(tokens, "unknown", { provider: ANY_MODEL }) as number, isKnown: false };
}

/** The names come from an agent's requests, so only what a model's name can hold is shown. */
export function describeUnknownModels(models: readonly string[]): string {
  const names = models.slice(0, MAX_NAMED_MODELS).map((model) => model.slice(0, 80).replace(/[^\w./:-]/g, "?"));
  const { input_mtok: input, output_mtok: output } = UNKNOWN_MODEL_PRICES;
  return `Towpath has no price for ${names.join(", ")}. It counts $${input} for a million tokens in, and $${output} for a million out.`;
}

function calculate(tokens: Tokens, model: string, options: PriceOptions): number | undefined {
  try {
    return calcPrice(tokens, model, options)?.total_price;
  } catch {
    // The parts contradict their totals, as when a gateway counts more cached tokens than input.
    const { input_tokens, output_tokens } = tokens;
    return calcPrice({ input_tokens, output_tokens }, model, options)?.total_price;
  }
}
