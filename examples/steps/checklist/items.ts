export interface Item {
  text: string;
  done: boolean;
}

export function itemsIn(markdown: string): Item[] {
  const lines = markdown.matchAll(/^[ \t]*[-*+] \[([ xX])\] (.+)$/gm);
  return [...lines].map(([, mark, text = ""]) => ({ text: text.trim(), done: mark !== " " }));
}
