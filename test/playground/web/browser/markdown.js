import { repo } from "./api.js";
import { h } from "./dom.js";

const parser = markdownit({ html: true, linkify: true }).use(markdownitTaskLists);
parser.linkify.set({ fuzzyLink: false });

const FORBIDDEN = {
  FORBID_TAGS: ["style", "form", "button", "textarea", "select"],
  FORBID_ATTR: ["style", "id", "name"],
  USE_PROFILES: { html: true },
};

let mermaidLoaded;
let diagrams = 0;

function loadMermaid() {
  mermaidLoaded ??= new Promise((onload, onerror) => {
    document.head.append(h("script", { src: "/_page/mermaid.js", onload, onerror }));
  }).then(() => mermaid.initialize({ startOnLoad: false, securityLevel: "strict", suppressErrorRendering: true }));
  return mermaidLoaded;
}

async function draw(code) {
  try {
    await loadMermaid();
    const { svg } = await mermaid.render(`diagram-${diagrams++}`, code.textContent);
    code.parentElement.replaceWith(h("div.diagram", { innerHTML: svg }));
  } catch (error) {
    code.parentElement.before(h("p.refusal", `Unable to render the diagram. ${error.message ?? ""}`));
  }
}

export function diffLines(patch) {
  const kinds = { "+": ".added", "-": ".removed", "@": ".hunk" };
  return patch
    .replace(/\n$/, "")
    .split("\n")
    .map((line) => h(`span.line${kinds[line[0]] ?? ""}`, `${line}\n`));
}

/** Marks what GitHub would make live, so that a stray mention or reference can be seen. */
function markReferences(root) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) if (!walker.currentNode.parentElement.closest("a, code")) texts.push(walker.currentNode);
  const live = (word) => (word[0] === "@" ? h("b", word) : h("a", { href: `/${repo}/issues/${word.slice(1)}` }, word));
  for (const text of texts) {
    const parts = text.data.split(/(?<!\w)(@[a-z\d][\w/-]*|#\d+\b)/i);
    text.replaceWith(...parts.map((part, index) => (index % 2 ? live(part) : part)));
  }
}

/** On GitHub a line break counts in a comment, but not in a file. */
export function markdown(text, { breaks = true } = {}) {
  const html = parser.set({ breaks }).render(text);
  const root = h("div.markdown", DOMPurify.sanitize(html, { ...FORBIDDEN, RETURN_DOM_FRAGMENT: true }));
  markReferences(root);
  for (const code of root.querySelectorAll("pre > .language-diff"))
    code.replaceChildren(...diffLines(code.textContent));
  for (const code of root.querySelectorAll("pre > .language-mermaid")) draw(code);
  return root;
}
