/** `--keep` with an approval says that the work done before the approved files changed still holds. */
export function keepIn(text: string): { keep?: true; rest: string } {
  const [line = ""] = text.split("\n", 1);
  const flag = /(?<=^|\s)`?(--|—|–)keep`?[.,:]?(?=\s|$)/i.exec(line);
  if (!flag) return { rest: text };
  return { keep: true, rest: (text.slice(0, flag.index) + text.slice(flag.index + flag[0].length).trimStart()).trim() };
}
