import picomatch from "picomatch";

/** The last pattern that matches decides, and `!` negates. */
export function selects(patterns: string[], value: string): boolean {
  const last = patterns.findLast((pattern) => {
    // Unlike picomatch's, GitHub's `**` crosses slashes wherever it stands, as in `**.md`.
    const glob = pattern
      .replace(/^!/, "")
      .replace(/(?<=^|\/)\*\*(?=[^/])/, "**/*")
      .replace(/(?<=[^/])\*\*$/, "{*,*/**}");
    return picomatch.isMatch(value, glob, { dot: true });
  });
  return last !== undefined && !last.startsWith("!");
}
