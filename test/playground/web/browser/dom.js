import { repo } from "./api.js";

const present = (children) => children.flat(Infinity).filter(Boolean);

/** `h("a.muted", { href }, "text")`. Strings become text, never markup, and empty children are dropped. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  if (rest[0]?.constructor === Object) Object.assign(element, rest.shift());
  element.append(...present(rest));
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
  return element;
}

/** A link to a page of the repository. */
export const link = (path, ...children) => h("a", { href: `/${repo}/${path}` }, ...children);

export const commitLink = (sha) => link(`commit/${sha}`, h("code", sha.slice(0, 7)));

export const box = (title, ...children) => h("section.box", h("div.bar", title), ...children);

export function labelChip({ name, color }, ...more) {
  return h("span.label", { style: `--color: #${color}` }, name, ...more);
}

export function stateChip({ state, draft, pull_request }) {
  const word = pull_request?.merged_at ? "Merged" : state === "closed" ? "Closed" : draft ? "Draft" : "Open";
  return h(`span.state.${word.toLowerCase()}`, word);
}

const MARKS = { success: "✓", failure: "✕", error: "✕", cancelled: "✕", skipped: "–", neutral: "○" };

export const mark = (state) => h(`span.mark.${state}`, { title: state }, MARKS[state] ?? "●");

/** A form whose refusal by the API is shown inside it. `submit` gets the fields and the pressed button's value. */
export function form(submit, ...children) {
  const refusal = h("p.refusal", { role: "alert" });
  const element = h("form", ...children, refusal);
  element.onsubmit = async (event) => {
    event.preventDefault();
    refusal.textContent = "";
    element.inert = true;
    try {
      await submit(Object.fromEntries(new FormData(element, event.submitter)));
      element.reset();
    } catch (error) {
      refusal.textContent = error.message;
    } finally {
      element.inert = false;
    }
  };
  return element;
}

/** Keeps an element while its data stays the same, so that an update neither closes a fold nor redraws a diagram. */
export function keeper() {
  const kept = new Map();
  return (key, data, make) => {
    const version = JSON.stringify(data);
    if (kept.get(key)?.version !== version) kept.set(key, { version, element: make() });
    return kept.get(key).element;
  };
}
