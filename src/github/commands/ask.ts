import { command as spell } from "../render/view.js";
import { type CommandContext, type InputResponse, refuse } from "./input.js";
import { splitLeadingQuote } from "./syntax/quotes.js";
import { visibleText } from "./syntax/visible-text.js";

const MAX_CHARACTERS = 20_000;

/** Only records the question. A job answers it beside whatever the run is doing. */
export function ask({ store, reader, input, command }: CommandContext): InputResponse {
  const words = visibleText(command.text);
  if (words === "") {
    const example = spell(reader.site, "ask Where is the search implemented?");
    return refuse("ask.empty", "There is no question after the command.", `Write it like this: ${example}`);
  }
  const text = `${visibleText(splitLeadingQuote(input.body).quote)}\n\n${words}`.trim();
  if (text.length > MAX_CHARACTERS) {
    const message = `The question is over the limit of ${MAX_CHARACTERS.toLocaleString("en")} characters.`;
    return refuse("ask.too-long", message, "Shorten it, or attach the long part as a text file.");
  }
  const { key, by, on, at, review } = input;
  store.record({ type: "asked", ask: { key, by, on, at, text, thread: review?.thread } });
  return { reaction: "eyes" };
}
