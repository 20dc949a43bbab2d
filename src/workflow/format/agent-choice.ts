import type { Template } from "../scope.js";
import { blankable, convert, text } from "./fields.js";
import type { Site } from "./reading.js";
import { templateAt } from "./template-fields.js";

/** Keys of an agent step, and of the workflow's header, which holds their defaults. */
export const AGENT_CHOICE_KEYS = {
  integration: blankable(convert(text, unlessEmpty), "The agent to use."),
  model: blankable(convert(text, unlessEmpty), "The model to use."),
};

function unlessEmpty(value: string, site: Site): Template | undefined {
  return value === "" ? undefined : templateAt(value, site);
}
