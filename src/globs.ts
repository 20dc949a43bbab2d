import picomatch from "picomatch";
import { RE2JS, RE2JSException } from "re2js";
import { checkGlob } from "./glob-limits.js";

type PathTest = (path: string) => boolean;

/** Matches paths against globs. A leading `!` excludes, and a folder's name covers all that is in it. */
export function matcher(globs: readonly string[], options: { nocase?: boolean } = {}): PathTest {
  const compile = (glob: string): PathTest[] => {
    const bare = glob.replace(/^!/, "").replace(/^\.?\/|\/$/g, "");
    return bare === "" ? [] : [matchGlob(bare, options), matchGlob(`${bare}/**`, options, bare)];
  };
  const include = globs.filter((glob) => !glob.startsWith("!")).flatMap(compile);
  const ignore = globs.filter((glob) => glob.startsWith("!")).flatMap(compile);
  const onlyExcludes = include.length === 0 && ignore.length > 0;
  return (path) => (onlyExcludes || include.some((test) => test(path))) && !ignore.some((test) => test(path));
}

/**
 * Matches one glob. picomatch gives its meaning as a regular expression, which RE2 runs in linear time. JavaScript's own
 * engine takes minutes for a dozen stars. `typed` is the glob as its author wrote it.
 */
export function matchGlob(glob: string, { nocase = false } = {}, typed = glob): PathTest {
  checkGlob(typed);
  // Several modules hold long lists of globs that most jobs never use.
  let test: PathTest | undefined;
  return (path) => {
    test ??= compileGlob(glob, RE2JS.DOTALL | (nocase ? RE2JS.CASE_INSENSITIVE : 0));
    return path !== "" && (path === glob || test(path));
  };
}

/** picomatch's look-aheads against an empty name, `.` and `..`. RE2 has no look-ahead, and git has no such names. */
const NAME_GUARDS = [
  String.raw`(?!(?:^|\/)\.{1,2}(?:\/|$))`,
  String.raw`(?!\.{1,2}(?:\/|$))`,
  String.raw`(?!\.{0,1}(?:\/|$))`,
  "(?=.)",
];

function compileGlob(glob: string, flags: number): PathTest {
  const guarded = picomatch.makeRe(glob, { dot: true }).source.replace(/\\(.)/gs, keepKnownEscape);
  const unguarded = NAME_GUARDS.reduce((rest, guard) => rest.replaceAll(guard, ""), guarded);
  // picomatch lets the path end at a `/**/`, and then relies on those guards to demand the name after it.
  const source = unguarded.replaceAll(String.raw`|\/|$)`, String.raw`|\/)`);
  try {
    return compileSource(source, flags);
  } catch (error) {
    // As with picomatch, a glob with unbalanced brackets matches only a file of that very name.
    if (error instanceof RE2JSException) return () => false;
    throw error;
  }
}

function compileSource(source: string, flags: number): PathTest {
  const compile = (part: string): RE2JS => RE2JS.compile(RE2JS.translateRegExp(part), flags);
  const { before, forbidden, after } = splitAtNegation(source);
  const loose = compile(before + after);
  if (forbidden === undefined) return (path) => loose.test(path);

  // For `!( )`, each place in the path is tried in turn. A NUL, which no path holds, marks it.
  const marked = compile(`${before}\\x00${after}`);
  const startsForbidden = compile(`^(?:${forbidden})`);
  const matchesAt = (path: string, at: number): boolean =>
    marked.test(`${path.slice(0, at)}\0${path.slice(at)}`) && !startsForbidden.test(path.slice(at));
  return (path) =>
    loose.test(path) &&
    (marked.test(path) || Array.from({ length: path.length + 1 }).some((_, at) => matchesAt(path, at)));
}

/** JavaScript reads an unknown escape such as `\é` as the character itself. RE2 refuses it. */
function keepKnownEscape(written: string, character: string): string {
  return /[ -/:-@[-`{-~bBdDsSwWfnrtv]/.test(character) ? written : character;
}

/** Splits a regular expression around its first negative look-ahead, if it has one. */
function splitAtNegation(source: string): { before: string; forbidden?: string; after: string } {
  let start = -1;
  let depth = 0;
  for (const { 0: token, index } of source.matchAll(/\\.|\[(?:\\.|[^\\\]])*\]|\(\?!|[()]/gs)) {
    if (start === -1 && token === "(?!") start = index;
    if (start === -1) continue;
    if (token.startsWith("(")) depth += 1;
    if (token === ")" && --depth === 0)
      return {
        before: source.slice(0, start),
        forbidden: source.slice(start + 3, index),
        after: source.slice(index + 1),
      };
  }
  return { before: source, after: "" };
}
