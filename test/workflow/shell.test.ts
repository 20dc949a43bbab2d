import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "@jest/globals";
import fc from "fast-check";
import { ShellScript } from "../../src/workflow/shell/script.js";
import { problemFrom, scopeOf } from "./fixtures.js";

const folder = mkdtempSync(join(tmpdir(), "towpath-shell-"));
const work = mkdtempSync(join(folder, "work-"));
afterAll(() => rmSync(folder, { recursive: true }));

/** `/bin/sh` is dash on Debian and bash on macOS, so both are tried where both exist. */
const SHELLS = [["/bin/sh"], ...(existsSync("/bin/bash") ? [["/bin/bash", "--posix"]] : [])];

function sh(script, [shell, ...flags] = SHELLS[0]) {
  const file = join(folder, "script");
  writeFileSync(file, script);
  return spawnSync(shell, [...flags, file], {
    cwd: work,
    encoding: "utf8",
    env: { PATH: process.env.PATH },
    maxBuffer: 1 << 26,
  });
}

/** `VAL` in a script stands for a block. */
function bind(source, value, trusted = false) {
  const scope = scopeOf({ inputs: { v: value }, untrusted: trusted ? [] : ["v"] });
  return new ShellScript(source.replaceAll("VAL", "{{ inputs.v }}"), new Map()).bind(scope);
}

const FRAGMENTS = [
  "'",
  '"',
  "`",
  "\\",
  "$",
  "\n",
  " ",
  ";",
  "#",
  ")",
  "}",
  "*",
  "é",
  "😀",
  "\t",
  "END",
  "\nEND\n",
  "$&",
  "-n",
  "\ue000",
  "\ue0001\ue000",
  "{{ 1 }}",
  "$(touch pwned)",
  "`touch pwned`",
  "; touch pwned;",
  "\ntouch pwned\n",
  "a[$(touch pwned)]",
];
const hostile = fc.array(fc.constantFrom(...FRAGMENTS), { maxLength: 8 }).map((parts) => parts.join(""));

/** Each prints its value between angle brackets. */
const QUOTED = [
  `printf %s "<VAL>"`,
  `printf %s '<VAL>'`,
  `printf %s "$(printf %s "<VAL>")"`,
  `printf %s "$(printf %s '<VAL>')"`,
  'x=`printf %s "<VAL>"`; printf %s "$x"',
  `x=VAL; printf %s "<$x>"`,
  `export x=VAL; printf %s "<$x>"`,
  `printf %s "<\${unset:-VAL}>"`,
  `# it's VAL\nprintf %s "<VAL>" # "VAL`,
  `case "VAL" in *) printf %s "<VAL>";; esac`,
  `f() { printf %s "<$1>"; }; f "VAL"`,
  `sh -c 'printf %s "<$1>"' sh "VAL"`,
  `for x in "VAL"; do printf %s "<$x>"; done`,
  'x=$(cat <<END\n<VAL>\nEND\n); printf %s "$x"',
  "x=$(cat <<'END'\n<VAL>\nEND\n); printf %s \"$x\"",
  '{ x=$(cat); } <<-\\END\n\t<VAL>\n\tEND\nprintf %s "$x"',
];

describe.each(SHELLS.map((shell) => [shell.join(" "), shell]))("under %s", (_, shell: any) => {
  test("any text arrives unchanged in any quoting, trusted or not, and nothing runs", () => {
    fc.assert(
      fc.property(hostile, fc.boolean(), fc.shuffledSubarray(QUOTED, { minLength: 4 }), (value, trusted, lines) => {
        const { stdout, stderr } = sh(bind(lines.join("\n"), value, trusted), shell);
        expect({ stdout, stderr }).toEqual({ stdout: `<${value}>`.repeat(lines.length), stderr: "" });
        expect(readdirSync(work)).toEqual([]);
      }),
      { seed: 1, numRuns: 60 },
    );
  });

  test("a bare value is split into words and never run", () => {
    fc.assert(
      fc.property(hostile, (value) => {
        const words = value.split(/[ \t\n]+/).filter(Boolean);
        expect(sh(bind("set -f; printf '[%s]' start VAL", value), shell).stdout).toBe(
          ["start", ...words].map((word) => `[${word}]`).join(""),
        );
        expect(readdirSync(work)).toEqual([]);
      }),
      { seed: 2, numRuns: 40 },
    );
  });

  test.each([
    "printf '[%s]' VAL preVALpost",
    "printf '[%s]' \"C:\\VAL\" '\\VAL' \\VAL \"\\\\VAL\"",
    "cat <<'E'\n$HOME `x` \\VAL \\\nnext\nE\ncat <<E\n\\$ \\VAL\nE",
    "cat <<'A'; cat <<\"B\"\nVAL $a\nA\n$b VAL\nB",
    "case 'oak tree' in \"VAL\") echo yes;; esac",
    "x='oak tree!'; echo \"${x#VAL}\" ${y:-VAL} \"${y:-'VAL'}\"",
    "echo \"`echo 'VAL'`\"",
  ])("an honest value does what pasting it would: %s", (source) => {
    const pasted = sh(source.replaceAll("VAL", "oak tree"), shell);
    expect(pasted.stdout).toContain(source.includes("yes") ? "yes" : "oak");
    expect(sh(bind(source, "oak tree"), shell).stdout).toBe(pasted.stdout);
  });

  test("errors keep their line numbers", () => {
    expect(sh(bind(': "VAL"\nno-such-program', "a\nb\nc"), shell).stderr).toMatch(/ 2: no-such-program/);
  });
});

test("a value of several megabytes is bound, and is not exported", () => {
  const { stdout } = sh(bind('printf %s "VAL" | wc -c; env | grep -c __towpath', "it's\n".repeat(400_000)));
  expect(stdout.split(/\s+/).filter(Boolean)).toEqual(["2000000", "0"]);
});

test("a script without blocks is returned as it is", () => {
  expect(bind("if ( {{ not closed", "")).toBe("if ( {{ not closed");
});

test("a NUL character is refused by name", () => {
  expect(problemFrom(() => bind('echo "VAL"', "a\0b")).code).toBe("shell.binary-value");
});

test.each([
  "VAL",
  "VAL arg",
  "true && ./VAL",
  'if "VAL"; then :; fi',
  "$(echo VAL)",
  "echo $(VAL)",
  "echo `VAL`",
  "echo $((VAL + 1))",
  "echo ${x:VAL}",
  "echo $VAL",
  "echo ${#VAL}",
  "echo $'VAL'",
  "echo >&VAL",
  "cat <<VAL\nx",
  'eval "echo VAL"',
  "trap 'echo VAL' EXIT",
  '. "VAL"',
  'sh "VAL"',
  "sh -c 'echo VAL'",
  '/bin/bash -euo pipefail +x -c "VAL"',
  '"$SHELL" -c "VAL"',
  "sh <<E\nVAL\nE",
  "python3 - <<'E'\nprint('VAL')\nE",
  "cat <<E | bash -s x\nVAL\nE",
  'echo "VAL" | tr a b | sudo sh',
  '{ echo "VAL"; } | (cd x; node)',
  'bash <<< "VAL"',
  'bash <(echo "VAL")',
  "awk -F: '/VAL/' file",
  "sed -i '' 's/a/VAL/' file",
  "sed -n -e p -e 'VAL' file",
  "perl -pe 's/a/VAL/'",
  "python3.12 -u -c 'print(\"VAL\")'",
  "node --eval='VAL'",
  "jq -r --arg a b '.VAL'",
  'ssh -p 22 host echo "VAL"',
  'echo "VAL" | ssh host',
  'echo "VAL" | ssh host "bash -s"',
  'env A=1 "VAL"',
  'sudo -u me env -i timeout -k 1 5 nice -n 1 sh -c "VAL"',
  'xargs -n 1 "VAL"',
  'echo "VAL" | xargs sh -c',
  "echo \"VAL\" | xargs -I% sh -c 'echo %'",
  'find . -exec sh -c "VAL" \\;',
  'docker run image sh -c "VAL"',
  'export "VAL"',
  'PATH="VAL" tool',
  'x="VAL"; y="a $x"; eval "$y"',
  "x=VAL; $x",
  'n="VAL"; echo $((n + 1))',
  'for x in VAL; do sh -c "$x"; done',
  'echo "VAL" | while read -r x; do $x; done',
  'set -- VAL; "$@"',
  'f() { eval "$1"; }; f "VAL"',
  'f() { echo "VAL"; }; eval "$(f)"',
  "cat > run.py <<'E'\nprint('VAL')\nE\npython3 ./run.py",
  'echo "VAL" | tee s; sh < s',
  '[[ -n "$a" || "VAL" == b ]]',
  'true &> log "VAL"',
  'echo "VAL" )',
  'echo "VAL',
])("untrusted text is refused where it would be code: %s", (source) => {
  const problem = problemFrom(() => bind(source, "$(touch pwned)"));
  expect(problem).toMatchObject({ code: "shell.untrusted-code", message: expect.stringContaining("{{ inputs.v }}") });
});

test.each([
  ["env A=VAL true", "1 touch pwned", "1"],
  ["timeout VAL true", "1 touch pwned", "5"],
  ["awk -v x=VAL 1", "a BEGIN{}", "a"],
  ['sed p "VAL"', "--expression=e", "a b"],
  ["sed p VAL", "a -e e", "a\nb\n"],
  ["find . -name VAL", "a -delete", "a"],
  ['perl -ne print "VAL"', "touch pwned|", "file"],
  ["[ VAL ]", "-v a[$(x)]", "a"],
  ['printf "VAL" x', "-va[$(x)]", "a %s"],
  ["echo $((VAL))", "x=1", "41\n"],
])("only text that would shift into code is refused: %s", (source, bad, good) => {
  expect(problemFrom(() => bind(source, bad))?.code).toBe("shell.untrusted-code");
  expect(problemFrom(() => bind(source, good))).toBeUndefined();
});

test.each([
  'git commit -m "VAL"',
  'grep -e "VAL" file',
  "awk -v x=\"VAL\" '{ print x }'",
  "jq --arg x \"VAL\" '.a = $x'",
  "python3 -c 'import sys' \"VAL\"",
  'python3 tool.py -c "VAL"',
  'node -e 1 -- "VAL"',
  'X="VAL" node -e 1',
  'env X="VAL" sudo tool "VAL"',
  'echo "VAL" | python3 tool.py',
  'echo "VAL" | jq . | sed p | awk 1',
  'echo "VAL" | xargs rm',
  "echo \"VAL\" | ssh host 'cat > file'",
  'sh -s -- "VAL" < tool.sh',
  'command -v "VAL"',
  'echo "VAL" > notes; sed -n 1p notes; sh tool.sh notes',
  'n=$(echo "VAL" | wc -l); echo $((n + 1))',
  'find . -name "VAL" -exec rm {} +',
  '[ "VAL" = a ] || echo sh -c "VAL"',
])("untrusted text is accepted as data: %s", (source) => {
  expect(bind(source, "-a; b")).toMatch(/^__towpath_0='-a; b'; /);
});

test("a trusted value is pasted where code goes", () => {
  expect(sh(bind("VAL | tr a b", "echo 'a  a'; echo a", true)).stdout).toBe("a  a\nb\n");
  expect(sh(bind("sh -c 'VAL'", 'echo "$0"', true)).stdout).toBe("sh\n");
  expect(sh(bind("eval 'printf [%s] VAL'", '-m "two words"', true)).stdout).toBe("[-m][two words]");
});

test("trusted code cannot turn the untrusted value after it into code", () => {
  const script = new ShellScript('{{ inputs.tool }} "{{ issue.title }}"', new Map());
  const scope = (tool) => scopeOf({ inputs: { tool }, roots: { issue: { title: "touch pwned" } } });
  expect(sh(script.bind(scope("printf '%s'"))).stdout).toBe("touch pwned");
  for (const tool of ["eval", "sh -c", "true;", ""])
    expect(problemFrom(() => script.bind(scope(tool)))?.code).toBe("shell.untrusted-code");
});

test("the refusal shows how to pass the value as data", () => {
  expect(problemFrom(() => bind("jq '.VAL'", "a")).next).toContain('jq --arg x "{{ inputs.v }}"');
});
