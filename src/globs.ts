import picomatch from "picomatch";

/** Matches paths against globs. A leading `!` excludes, and a folder's name covers all that is in it. */
export function matcher(globs: readonly string[], options: { nocase?: boolean } = {}): (path: string) => boolean {
  const expand = (glob: string): string[] => {
    const bare = glob.replace(/^!/, "").replace(/^\.?\/|\/$/g, "");
    return bare === "" ? [] : [bare, `${bare}/**`];
  };
  const include = globs.filter((glob) => !glob.startsWith("!")).flatMap(expand);
  const ignore = globs.filter((glob) => glob.startsWith("!")).flatMap(expand);
  const onlyExcludes = include.length === 0 && ignore.length > 0;
  const test = picomatch(onlyExcludes ? ["**"] : include, { dot: true, ignore, ...options });
  return (path) => test(path);
}
