// A stand-in for the evidence workflow's two agents. It has no model, and follows a play:
//   tests       by criterion: { file, name, source, held_back, already_met }, or a list with one for each call
//   stubs       by path                        untestable   a reason, by criterion
//   authoring   what else the Tester does      builds       by task (`all` for a whole spec): what each attempt does
// What an agent does is a mapping from paths to their text, where null deletes and `$` is a shell script. The last
// entry of a list is repeated. The first argument names a file that records each call. The play is play.json beside that
// file, or else the one in judge-plays.mjs for the spec. Other roles are left to scripted-agent.mjs.
import { execFileSync, execSync } from "node:child_process";
import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { PLAYS } from "./judge-plays.mjs";

const log = process.argv[2];
const prompt = await text(process.stdin);
const folder = /the spec in `([^`]+)`/.exec(prompt)?.[1];
if (!folder) {
  const other = fileURLToPath(new URL("scripted-agent.mjs", import.meta.url));
  execFileSync(process.execPath, [other, log], { input: prompt, stdio: ["pipe", "inherit", "inherit"] });
  process.exit();
}

const playFile = join(dirname(log), "play.json");
const play = existsSync(playFile) ? JSON.parse(readFileSync(playFile, "utf8")) : PLAYS[basename(folder)];
const role = /^# Role: (\w+)/m.exec(prompt)[1].toLowerCase();
const criteria = [...(/<criteria>([\s\S]*?)<\/criteria>/.exec(prompt)?.[1] ?? "").matchAll(/^- ([^\s:]+)/gm)].map(
  (m) => m[1],
);
const subject = role === "tester" ? criteria.join(" ") : (/^Build task (\S+)/m.exec(prompt)?.[1] ?? "all");
const calls = existsSync(log) ? readFileSync(log, "utf8").split("\n").slice(0, -1).map(JSON.parse) : [];
const earlier = calls.filter((call) => call.role === role && call.subject === subject).length;
appendFileSync(log, `${JSON.stringify({ role, subject, prompt, pid: process.pid })}\n`);

const forThisCall = (given) => (Array.isArray(given) ? given[Math.min(earlier, given.length - 1)] : given);

function perform({ $: script, ...files } = {}) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(path), { recursive: true });
    if (content === null) rmSync(path, { force: true });
    else writeFileSync(path, content);
  }
  if (script) execSync(script, { stdio: "ignore" });
}

function tester() {
  const result = { tests: [], untestable: [] };
  for (const criterion of criteria) {
    const { source, ...test } = forThisCall(play.tests[criterion]) ?? {};
    if (source) {
      perform({ [test.file]: source });
      result.tests.push({ criterion, ...test });
    } else result.untestable.push({ criterion, reason: play.untestable[criterion] });
  }
  perform(forThisCall(play.authoring));
  return { ...result, stubs: Object.entries(play.stubs ?? {}).map(([file, source]) => ({ file, source })) };
}

function builder() {
  perform(forThisCall(play.builds[subject]));
  return { summary: "All done, and every test passes." };
}

console.log(`<towpath-result>\n${JSON.stringify({ tester, builder }[role]())}\n</towpath-result>`);
