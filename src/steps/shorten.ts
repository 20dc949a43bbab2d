/** Keeps the start and the end, and splits no character. The mark between them numbers the lines that were cut. */
export function shortenMiddle(text: string, limit: number, describeCut = (_lines: string): string => "cut"): string {
  if (text.length <= limit) return text;
  const mark = (lines: string): string => `\n[… ${describeCut(lines)} …]\n`;
  const half = Math.floor((limit - mark(`${text.length} to ${text.length}`).length) / 2);
  const start = text.slice(0, half).replace(/[\ud800-\udbff]$/, "");
  const end = text.slice(-half).replace(/^[\udc00-\udfff]/, "");
  return start + mark(`${countLines(start)} to ${countLines(text) - countLines(end) + 1}`) + end;
}

export function countLines(text: string): number {
  let count = 1;
  for (let at = text.indexOf("\n"); at !== -1; at = text.indexOf("\n", at + 1)) count += 1;
  return count;
}

/** The last lines, as many as fit. */
export function keepEnd(text: string, limit: number): string {
  if (text.length <= limit) return text;
  return text.slice(-limit).replace(/^.*\n|^[\udc00-\udfff]/, "");
}

/** The first lines, as many as fit. */
export function keepStart(text: string, limit: number): string {
  if (text.length <= limit) return text;
  return text.slice(0, limit).replace(/\n.*$|[\ud800-\udbff]$/, "");
}
