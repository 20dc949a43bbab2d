// The scripted agent's answers as the Tester and the Builder of the `evidence` workflow. It follows a play:
//   tests       by criterion: { file, name, source, held_back, already_met }, or a list with one for each call
//   stubs       by path                        untestable   a reason, by criterion
//   authoring   what else the Tester does      builds       by task (`all` for a whole spec): what each attempt does
// What an agent does is a mapping from paths to their text, where null deletes and `$` is a shell script. The last
// entry of a list is repeated. The play is play.json beside the log of calls, or else the one in evidence-plays.mjs for
// the spec.
import { execSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { PLAYS } from "./evidence-plays.mjs";

function perform({ $: script, ...files } = {}) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(path), { recursive: true });
    if (content === null) rmSync(path, { force: true });
    else writeFileSync(path, content);
  }
  if (script) execSync(script, { stdio: "ignore" });
}

function tester({ play, criteria, forThisCall }) {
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

function builder({ play, subject, forThisCall }) {
  perform(forThisCall(play.builds[subject]));
  return { summary: "All done, and every test passes." };
}

export async function answer({ prompt, role, log, specFolder }) {
  const ownPlay = await log.readBeside("play.json");
  const play = ownPlay ? JSON.parse(ownPlay) : PLAYS[basename(specFolder)];
  if (!play) throw new Error(`The scripted agent knows only the specs ${Object.keys(PLAYS).join(" and ")}.`);
  const listed = /<criteria>([\s\S]*?)<\/criteria>/.exec(prompt)?.[1] ?? "";
  const criteria = [...listed.matchAll(/^- ([^\s:]+)/gm)].map((match) => match[1]);
  const subject = role === "tester" ? criteria.join(" ") : (/^Build task (\S+)/m.exec(prompt)?.[1] ?? "all");
  const earlier = (await log.calls()).filter((call) => call.role === role && call.subject === subject).length;
  await log.add({ subject });

  const forThisCall = (given) => (Array.isArray(given) ? given[Math.min(earlier, given.length - 1)] : given);
  const result = { tester, builder }[role]({ play, criteria, subject, forThisCall });
  return `<towpath-result>\n${JSON.stringify(result)}\n</towpath-result>`;
}
