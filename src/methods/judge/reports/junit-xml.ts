import { XMLParser } from "fast-xml-parser";
import { messageOf } from "./classify.js";
import { unreadable } from "./test-case.js";

export interface Element {
  tag: string;
  attributes: Record<string, string | undefined>;
  children: Element[];
  text: string;
}

/** A `<testcase>`, and the suites around it from the outermost. */
export interface JunitCase extends Element {
  suites: Element[];
}

type XmlNode = Record<string, unknown>;

const parser = new XMLParser({
  preserveOrder: true,
  ignoreAttributes: false,
  attributeNamePrefix: "",
  // Otherwise a test named 1.10 becomes 1.1.
  parseTagValue: false,
  parseAttributeValue: false,
  htmlEntities: true,
});

export function parseJunitCases(xml: string): JunitCase[] {
  let top: Element[];
  try {
    // No runner writes entities of its own, and they can make a small file huge.
    if (/^[^<]*(?:<\?[^>]*>\s*)*<!DOCTYPE[^>]*\[/.test(xml)) throw new Error("It declares entities.");
    top = elementsOf(parser.parse(xml.replace(/^\ufeff/, ""), true));
  } catch (error) {
    throw unreadable("JUnit XML", messageOf((error as Error).message));
  }
  if (!top.some(({ tag }) => /^testsuites?$/.test(tag))) throw unreadable("JUnit XML", "It has no <testsuite>.");
  return top.flatMap((element) => casesIn(element, []));
}

function elementsOf(nodes: XmlNode[]): Element[] {
  return nodes.flatMap((node) => {
    const [tag, inner] = Object.entries(node).find(([, value]) => Array.isArray(value)) ?? [];
    if (!tag) return [];
    const text = (inner as XmlNode[]).map((child) => child["#text"] ?? "").join("");
    return { tag, attributes: Object(node[":@"]), children: elementsOf(inner as XmlNode[]), text };
  });
}

function casesIn(element: Element, suites: Element[]): JunitCase[] {
  if (element.tag === "testcase") return [{ ...element, suites }];
  const inner = element.tag === "testsuite" ? [...suites, element] : suites;
  return element.children.flatMap((child) => casesIn(child, inner));
}
