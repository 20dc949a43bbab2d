/** A failure as a runner printed it. */
export interface FailedTest {
  name: string;
  output: string;
  /** It stands for a file or package that failed before its tests could run. */
  isWholeFile?: boolean;
}

type Reader = (lines: readonly string[]) => FailedTest[];

interface Block {
  match: RegExpExecArray;
  at: number;
  body: string[];
}

const MAX_BODY_LINES = 200;
/** Stack frames inside a runner, which would only cost tokens. */
const RUNNER_FRAME = /[( ]node:[\w/]+:\d+|^\s*at (?:org\.junit|java\.base|org\.apache\.maven)/;
const SOURCE_FILE = /^\S+\.[cm]?[jt]sx?$/;

/** Each line that matches, with the lines after it up to the next such line or to `end`. */
function findBlocks(lines: readonly string[], start: RegExp, end: RegExp): Block[] {
  const blocks: Block[] = [];
  let open: Block | undefined;
  for (const [at, line] of lines.entries()) {
    const match = start.exec(line);
    if (match) {
      open = { match, at, body: [] };
      blocks.push(open);
    } else if (end.test(line)) open = undefined;
    else if (open && open.body.length < MAX_BODY_LINES) open.body.push(line);
  }
  return blocks;
}

function toFailure(name: string | undefined, body: readonly string[] = [], isWholeFile = false): FailedTest {
  const own = body.filter((line) => !RUNNER_FRAME.test(line));
  return { name: name?.trim() ?? "", output: own.join("\n").replace(/^\n+/, "").trimEnd(), isWholeFile };
}

/** For each line, what the nearest line at or before it that matches has captured. */
function trackLast(lines: readonly string[], pattern: RegExp): (string | undefined)[] {
  let last: string | undefined;
  return lines.map((line) => {
    last = pattern.exec(line)?.[1] ?? last;
    return last;
  });
}

function joinNames(...names: (string | undefined)[]): string {
  return names.filter(Boolean).join(" > ");
}

/** node:test's default in a pipe up to Node 22, and that of other TAP producers. */
const readTap: Reader = (lines) => {
  const groups: string[] = [];
  const parents = lines.map((line) => {
    const [, indent, name] = /^( *)# Subtest: (.*)/.exec(line) ?? [];
    if (name !== undefined) groups.splice(Math.floor((indent as string).length / 4), groups.length, name);
    return /^ *not ok /.test(line) ? groups.slice(0, Math.floor(line.search(/\S/) / 4)) : [];
  });
  return findBlocks(lines, /^ *not ok \d+ (?:- )?(.*)/, /^ *(?:\.\.\.$|ok \d|# |1\.\.\d)/).flatMap((block) => {
    const { match, at, body } = block;
    const name = match[1] as string;
    if (/ # (?:TODO|SKIP)\b/i.test(name) || body.some((line) => line.includes("'subtestsFailed'"))) return [];
    if (!SOURCE_FILE.test(name)) return toFailure(joinNames(...(parents[at] ?? []), name), body);
    // What a file printed as it failed to load comes before its name.
    const before = lines.slice(Math.max(0, at - 40), at - 1);
    return toFailure(name, before.slice(before.findLastIndex((line) => !line.startsWith("#")) + 1), true);
  });
};

/** node:test's default from Node 23 on. Its summary gives each test's file, and leaves out the groups. */
const readNodeSpec: Reader = (lines) =>
  findBlocks(lines, /^test at (.+):\d+:\d+$/, /^[^\s✖⚠]/).flatMap(({ match, body: [title = "", ...body] }) => {
    const name = /^✖ (.*?)(?: \([\d.]+ms\))?$/.exec(title)?.[1];
    if (name === undefined || /ms\) # /.test(name)) return [];
    return SOURCE_FILE.test(name) ? toFailure(match[1], body, true) : toFailure(joinNames(match[1], name), body);
  });

const readJest: Reader = (lines) => {
  const files = trackLast(lines, /^ ?(?:FAIL|PASS) +(?:\.\/)?(.+?)(?: \([\d.]+ m?s.*\))?$/);
  // With many files, Jest prints every failure a second time.
  const sections = trackLast(lines, /^(Summary of all failing tests|Test Suites:)/);
  const blocks = findBlocks(lines, /^ {2}● (.+)/, /^(?: ?(?:FAIL|PASS) |Test Suites:|Summary of all|-{5,}\|)/);
  // A test that fails in a hook as well has two blocks.
  const byName = new Map<string, FailedTest>();
  for (const { match, at, body } of blocks) {
    const title = match[1] as string;
    if (!files[at] || title === "Console" || sections[at]?.startsWith("Summary")) continue;
    const isWholeFile = title === "Test suite failed to run";
    const name = isWholeFile ? (files[at] as string) : joinNames(files[at], ...title.split(" › "));
    byName.set(name, byName.get(name) ?? toFailure(name, body, isWholeFile));
  }
  return [...byName.values()];
};

const readVitest: Reader = (lines) => {
  const blocks = findBlocks(lines, /^ FAIL {2}(\S.*? > .+|\S.* \[ .+ \])$/, /^⎯/);
  // Tests with the same error are listed together above it.
  let shared: string[] = [];
  const failures = blocks.toReversed().map(({ match, body }) => {
    shared = body.length > 0 ? body : shared;
    const title = match[1] as string;
    const isWholeFile = !title.includes(" > ");
    return toFailure(isWholeFile ? title.slice(0, title.lastIndexOf(" [ ")) : title, shared, isWholeFile);
  });
  return failures.reverse();
};

const readMocha: Reader = (lines) => {
  const sections = trackLast(lines, /^ {2}\d+ (passing|failing)\b|^(?=\S)/);
  return findBlocks(lines, /^ {2}\d+\) (.+)/, /^\S/).flatMap(({ match, at, body }) => {
    const all = [match[1] as string, ...body];
    const last = all.findIndex((line) => line === "" || line.endsWith(":"));
    if (sections[at] !== "failing" || !all[last]) return [];
    const name = joinNames(...all.slice(0, last + 1).map((line) => line.trim())).slice(0, -1);
    return toFailure(name, all.slice(last + 1), /"before (?:all|each)" hook/.test(name));
  });
};

const readPytest: Reader = (lines) => {
  const sections = findBlocks(lines, /^_+ (?:ERROR (?:at \w+ of|collecting) )?([^_ ].*|_\S.*) _+$/, /^={3,}/);
  const details = new Map(sections.map(({ match, body }) => [match[1], body]));
  const summary = findBlocks(lines, /^(?:FAILED|ERROR) (\S+\.py(?:::[^\s[]+(?:\[.*?\])?)?)(?: - (.*))?$/, /^/);
  // `-r` can leave failures out of the summary.
  const isListed = summary.some(({ match }) => match[0].startsWith("FAILED"));
  if (!isListed && lines.some((line) => /^=+ FAILURES =+$/.test(line)))
    return sections.map(({ match, body }) => toFailure(match[1], body));
  return summary.map(({ match: [, id = "", message = ""] }) => {
    const [file, ...path] = id.split("::");
    return toFailure(id, details.get(path.join(".") || file) ?? [message], path.length === 0);
  });
};

const readUnittest: Reader = (lines) =>
  findBlocks(lines, /^(?:FAIL|ERROR|UNEXPECTED SUCCESS): (\S+ \([\w.]+\).*)/, /^(?:={70}|Ran \d+ test)/).map(
    ({ match: [, name = ""], body }) =>
      toFailure(
        name,
        body.filter((line) => !/^-{70}$/.test(line)),
        /_FailedTest|^setUp(?:Class|Module) /.test(name),
      ),
  );

const readGo: Reader = (lines) => {
  const packages = trackLast(lines.toReversed(), /^FAIL\t(\S+)/).reverse();
  // With -v, a test's output comes before its result.
  const logs = findBlocks(lines, /^=== (?:RUN|NAME|CONT) +(\S+)/, /^(?:\S| +--- )/);
  const logged = new Map(logs.map(({ match, at, body }) => [`${packages[at]} ${match[1]}`, body]));
  const blocks = findBlocks(lines, /^ *--- FAIL: (\S+) \(/, /^(?:FAIL|ok |=== | *--- )/);
  const tests = blocks.flatMap(({ match: [, name], at, body }, index) => {
    const own = body.length > 0 ? body : (logged.get(`${packages[at]} ${name}`) ?? []);
    const isOnlyParent = own.length === 0 && blocks[index + 1]?.match[1]?.startsWith(`${name}/`);
    return isOnlyParent ? [] : toFailure(joinNames(packages[at], name), own);
  });
  const named = new Set(blocks.map(({ at }) => packages[at]));
  const builds = findBlocks(lines, /^# (\S+)/, /^(?:FAIL|ok |--- |=== )/);
  const errors = new Map(builds.map(({ match, body }) => [match[1], body]));
  const broken = findBlocks(lines, /^FAIL\t(\S+)/, /^/).filter(({ match }) => !named.has(match[1]));
  return [...tests, ...broken.map(({ match }) => toFailure(match[1], errors.get(match[1]), true))];
};

const readCargo: Reader = (lines) => {
  // A documentation test's name holds its line, which any edit above it changes.
  const withoutLine = (name = ""): string => name.replace(/ \(line \d+\)/, "");
  const sections = findBlocks(lines, /^---- (.+) stdout ----$/, /^failures:$/);
  const details = new Map(sections.map(({ match, body }) => [match[1], body]));
  const listed = findBlocks(lines, /^test (.+?)(?: - should panic)? \.\.\. FAILED$/, /^/);
  // `--quiet` prints no line for each test.
  const names = (listed.length > 0 ? listed : sections).map(({ match }) => match[1]);
  return names.map((name) => toFailure(withoutLine(name), details.get(name)));
};

const readMaven: Reader = (lines) =>
  findBlocks(
    lines,
    /^(?:\[ERROR\] )?(?!Tests run:|\[ERROR\])(\S.*?) (?:-- | )Time elapsed: .*<<< (?:FAILURE|ERROR)!/,
    /^\[(?:INFO|ERROR|WARNING)\]/,
  ).map(({ match, body }) => toFailure(match[1], body));

const readGradle: Reader = (lines) =>
  findBlocks(lines, /^([^\s>]\S* > .+) FAILED$/, /^\S/).map(({ match, body }) => toFailure(match[1], body));

const readRspec: Reader = (lines) => {
  const sections = findBlocks(lines, /^ {2}\d+\) (.+)/, /^\S/);
  const details = new Map(sections.map(({ match, body }) => [match[1], body]));
  return findBlocks(lines, /^rspec '?(?:\.\/)?([^\s:[]+)\S* # (.+)/, /^/).map(({ match: [, file, name] }) =>
    toFailure(joinNames(file, name), details.get(name)),
  );
};

/** One command may start several runners, so every reader is tried. None matches another's lines. */
export const READERS: readonly Reader[] = [
  readTap,
  readNodeSpec,
  readJest,
  readVitest,
  readMocha,
  readPytest,
  readUnittest,
  readGo,
  readCargo,
  readMaven,
  readGradle,
  readRspec,
];
