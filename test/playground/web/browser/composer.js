import { api } from "./api.js";
import { box, form, h } from "./dom.js";

export function composer(number, isPull) {
  const send = ({ body, event }) =>
    event
      ? api("POST", `~/pulls/${number}/reviews`, { body, event })
      : api("POST", `~/issues/${number}/comments`, { body });
  const review = (value, text) => isPull && h("button", { name: "event", value }, text);
  return box(
    "Add a comment",
    form(
      send,
      h("textarea", { name: "body", ariaLabel: "Comment", placeholder: "/help" }),
      h(
        "div.buttons",
        review("REQUEST_CHANGES", "Review: request changes"),
        review("APPROVE", "Review: approve"),
        h("button.primary", "Comment"),
      ),
    ),
  );
}
