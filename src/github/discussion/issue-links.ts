import { descendants, parseMarkdown } from "../commands/syntax/visible-text.js";

const LINK =
  /(https?:\/\/[^\s/]+\/[\w.-]+\/[\w.-]+)\/(?:issues|pull)\/(\d{1,9})\b|(?<![\w&/.-])(?:([\w.-]+\/[\w.-]+)?#|GH-)(\d{1,9})\b/gi;

/** The numbers of this repository's issues and pull requests that a text links, as GitHub would. `url` is its page. */
export function findIssueLinks(markdown: string, url: string): number[] {
  if (!/#\d|GH-\d|\/(issues|pull)\/\d/i.test(markdown)) return [];
  const page = url.toLowerCase();
  const prose = [...descendants(parseMarkdown(markdown))].flatMap((node) => {
    if (node.type === "text") return node.value;
    return node.type === "link" || node.type === "definition" ? node.url : [];
  });
  return [...prose.join("\n").matchAll(LINK)].flatMap(([, address, inAddress, name, afterName]) => {
    const isHere = address ? address.toLowerCase() === page : !name || page.endsWith(`/${name.toLowerCase()}`);
    return isHere ? Number(inAddress ?? afterName) : [];
  });
}
