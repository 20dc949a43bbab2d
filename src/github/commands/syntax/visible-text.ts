import type { Nodes, Root } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";

/** Joiners between two visible characters are spelling (Persian, Indic scripts, emoji), as is an emoji's selector. */
const INVISIBLE =
  /((?<=[^\p{DI}\p{ASCII}]\ufe0f?)[\u200c\u200d](?=[^\p{DI}\p{ASCII}])|(?<=\p{Emoji})\ufe0f)|[\p{DI}\p{Cc}\ufff9-\ufffb]/gu;

const MAX_ALT_CHARACTERS = 300;

/**
 * What a reader of the rendered Markdown would have seen: no comments, attributes, titles or invisible characters.
 * Pictures' alt text is not seen either, so `altText` is only for what a writer typed.
 */
export function visibleText(markdown: string, { altText = false } = {}): string {
  const text = markdown
    .replace(/\r\n?/g, "\n")
    .replace(INVISIBLE, (found, spelling) => (spelling || found === "\n" || found === "\t" ? found : ""));
  const nodes = [...descendants(parseMarkdown(text))];
  const used = new Set(
    nodes.flatMap((node) => (node.type.endsWith("Reference") && "identifier" in node ? node.identifier : [])),
  );
  let result = "";
  let at = 0;
  for (const node of nodes) {
    const [start = 0, end = 0] = [node.position?.start.offset, node.position?.end.offset];
    const shown = start < at ? undefined : shownAs(node, used, altText);
    if (shown === undefined) continue;
    result += text.slice(at, start) + shown;
    at = end;
  }
  return (result + text.slice(at)).trim();
}

const TOO_DEEP = /^((?:[ \t]*(?:>|[-*+][ \t]|\d{1,9}[.)][ \t])){32})./gm;

/**
 * Two things take the parser quadratic time, so it is spared both, with every offset kept: emphasis, which hides nothing
 * and makes nothing live, and quotes or lists nested more than 32 deep, whose rest is read as prose.
 */
export function parseMarkdown(text: string): Root {
  const shallow = text.replace(TOO_DEEP, (found, marks) => (/[\s>*+\d-]$/.test(found) ? `${marks}x` : found));
  return fromMarkdown(shallow, { extensions: [{ disable: { null: ["attention"] } }] });
}

export function* descendants(root: Nodes): Generator<Nodes> {
  const stack = [root];
  for (let node = stack.pop(); node; node = stack.pop()) {
    yield node;
    if ("children" in node) for (const child of node.children.toReversed()) stack.push(child);
  }
}

function shownAs(node: Nodes, used: ReadonlySet<string>, altText: boolean): string | undefined {
  const showAlt = (alt?: string | null): string =>
    altText && alt
      ? alt
          .replace(/[\s"<>[\]]+/g, " ")
          .trim()
          .slice(0, MAX_ALT_CHARACTERS)
      : "";
  switch (node.type) {
    case "html":
      return node.value
        .replace(/<!--[\s\S]*?(?:-->|$)|<[?!][^>]*>?/g, "")
        .replace(/<([a-z][\w-]*)\s((?:"[^"]*"|'[^']*'|[^"'<>])*)>/gi, (_, tag: string, attributes: string) => {
          const address = /\b(?:src|href)="[^"\s]*"/.exec(attributes)?.[0];
          const alt = showAlt(/\balt="([^"]*)"/i.exec(attributes)?.[1]);
          return `<${[tag, address, alt && `alt="${alt}"`].filter(Boolean).join(" ")}>`;
        });
    case "image":
      return `![${showAlt(node.alt)}](${encodeURI(node.url)})`;
    case "imageReference":
      return altText ? `![${showAlt(node.alt)}][${node.label}]` : "![]()";
    case "definition":
      return used.has(node.identifier) ? `[${node.label}]: ${encodeURI(node.url)}` : "";
    case "link": {
      if (!node.title && node.children.length > 0 && !/\s/.test(node.url)) return undefined;
      const words = [...descendants(node)].map((part) =>
        part.type === "text" || part.type === "inlineCode" ? part.value : "",
      );
      return node.children.length > 0 ? `[${words.join("")}](${encodeURI(node.url)})` : "";
    }
    default:
      return undefined;
  }
}
