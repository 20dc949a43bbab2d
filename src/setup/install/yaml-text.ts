import { type Document, isCollection, isMap, isNode, parseDocument, type Range } from "yaml";

export type Path = readonly (string | number)[];

/** Edits block YAML by whole lines, so that all other lines stay as they are and a line-by-line merge has little to do. */
export class YamlText {
  constructor(public text: string) {}

  get document(): Document {
    return parseDocument(this.text);
  }

  /** Puts lines in the place of a mapping's entry or a list's item, at its indentation. */
  replace(path: Path, lines: readonly string[]): void {
    const { from, to, indent } = this.span(path);
    this.text = this.text.slice(0, from) + lines.map((line) => `${indent}${line}\n`).join("") + this.text.slice(to);
  }

  /** Adds lines after an entry or an item, at its indentation. */
  follow(path: Path, lines: readonly string[]): void {
    this.replace(path, [...this.lines(path), ...lines]);
  }

  /** Adds lines at the end of a mapping or a list. */
  append(path: Path, lines: readonly string[]): void {
    const node = this.document.getIn(path);
    if (!isCollection(node)) throw new Error(`${path.join(".")} is not a collection`);
    this.follow([...path, isMap(node) ? String(node.items.at(-1)?.key) : node.items.length - 1], lines);
  }

  lines(path: Path): string[] {
    const { from, to, indent } = this.span(path);
    return this.text
      .slice(from, to - 1)
      .split("\n")
      .map((line) => line.slice(indent.length));
  }

  private span(path: Path): { from: number; to: number; indent: string } {
    const { document, text } = this;
    const parent = document.getIn(path.slice(0, -1));
    const value = document.getIn(path, true);
    const first = isMap(parent) ? parent.items.find(({ key }) => String(key) === path.at(-1))?.key : value;
    if (!isNode(first) || !isNode(value)) throw new Error(`there is no ${path.join(".")}`);
    const from = text.lastIndexOf("\n", (first.range as Range)[0]) + 1;
    const to = text.indexOf("\n", (value.range as Range)[1] - 1) + 1;
    return { from, to, indent: /^ */.exec(text.slice(from))?.[0] ?? "" };
  }
}
