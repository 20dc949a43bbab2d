import { CONFIG_PATH } from "../../config/config.js";
import { formatUtc } from "../../format-time.js";
import type { Problem } from "../../problem.js";
import type { AgentChoice } from "./agent.js";
import type { ModelError } from "./model-errors.js";

export interface Caller {
  title: string;
  choice: AgentChoice;
  /** The name of the secret that it ran on, if Towpath gave it one. */
  secret?: string;
}

/** What to tell people of an error from the model's API. Undefined if its cause is not known. */
export function describeModelError({ cause, status, endsAt }: ModelError, caller: Caller): Problem | undefined {
  const { title, secret, choice } = caller;
  const credential = secret ? `the secret ${secret}` : `${title}'s log-in`;
  const http = status ? ` (HTTP ${status})` : "";
  const until = endsAt && `until ${formatMinute(endsAt)}`;
  const setModel = `\`${choice.modelKey}\` in ${CONFIG_PATH}`;
  switch (cause) {
    case "key":
      return {
        code: "agent.key-rejected",
        message: `The model's API refused ${credential}${http}.`,
        next: secret ? `Set ${secret} to a valid key that may use this model.` : `Log in to ${title} again.`,
      };
    case "credit":
      return {
        code: "agent.quota",
        message: `The account behind ${credential} has no credit left.`,
        next: "Add credit to that account. Waiting will not help.",
      };
    case "quota":
      return {
        code: "agent.quota",
        message: `The account behind ${credential} has used up its quota or spending limit.`,
        next: `Raise that limit with the model's vendor, or wait ${until ?? "until it is renewed"}.`,
      };
    case "subscription":
      return {
        code: "agent.quota",
        message: `The subscription behind ${credential} has reached its usage limit.`,
        next: `Wait ${until ?? "until the limit is reset"}, or give ${title} an API key.`,
      };
    case "rate":
    case "outage":
      return {
        code: "agent.unavailable",
        message: `${title} ${cause === "rate" ? "is rate-limited" : "cannot reach its model"}${http}.`,
        next: `Wait ${until ?? "a few minutes"}.`,
      };
    case "model":
      return {
        code: "agent.model",
        message: `${choice.model ? `The model "${choice.model}"` : `${title}'s default model`} does not exist, is retired, or is not open to ${credential}.`,
        next: `Set ${setModel} to a model that the account can use.`,
      };
    case "context":
      return {
        code: "agent.context",
        message: `${title}'s conversation no longer fits in its model's context.`,
        next: `Another try starts with an empty context. If that fills up too, ask for less at once, or set ${setModel} to a model with a larger context.`,
      };
    case "other":
      return undefined;
  }
}

/** Rounded up, so that the limit has ended by then. */
function formatMinute(time: Date): string {
  const minute = new Date(Math.ceil(time.getTime() / 60_000) * 60_000);
  return formatUtc(minute.toISOString());
}
