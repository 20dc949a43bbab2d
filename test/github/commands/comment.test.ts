import { readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { parse } from "yaml";
import { findNearMiss } from "../../../src/github/commands/syntax/near-miss.js";
import { mayCommand, parseComment } from "../../../src/github/commands/syntax/parse-comment.js";
import { COMMANDS } from "../../../src/github/commands/syntax/table.js";
import { commandTable } from "../../../src/github/render/replies.js";
import { holds } from "../../local-github/actions/expressions.js";

const SEEDED = { seed: 4, numRuns: 300 };
const read = (path: string) => readFileSync(new URL(`../../../${path}`, import.meta.url), "utf8");
const pieces = (...parts: string[]) => fc.array(fc.constantFrom(...parts), { maxLength: 5 }).map((all) => all.join(""));

const QUOTE = "\n\n> ### Review\n> `/cancel`\n>\n> Reply to this email directly, view it on GitHub";
const TAILS = [
  "",
  `On Mon, Jan 4, 2027 at 9:00 AM github-actions[bot] <notifications@github.com> wrote:${QUOTE}`,
  `On Mon, Jan 4, 2027 at 9:00 AM github-actions[bot] <\n***@***.***> wrote:${QUOTE}`,
  `> On 4 Jan 2027, at 09:00, github-actions[bot] ***@***.***> wrote:${QUOTE}`,
  `Am Mo., 4. Jan. 2027 um 09:00 Uhr schrieb github-actions[bot] <\n***@***.***>:${QUOTE}`,
  `Le lun. 4 janv. 2027 à 09:00, github-actions[bot] ***@***.***> a\nécrit\u00a0:${QUOTE}`,
  `El lun, 4 ene 2027 a las 9:00, Bot escribió:${QUOTE}`,
  `пн, 4 янв. 2027 г. в 09:00, github-actions[bot] ***@***.***>:${QUOTE}`,
  `2027年1月4日(月) 9:00 github-actions[bot] ***@***.***>:${QUOTE}`,
  `在 2027年1月4日，09:00，github-actions[bot] ***@***.***> 写道：${QUOTE}`,
  "________________________________\nVon: github-actions[bot] ***@***.***>\nGesendet: Montag\n\n/cancel",
  "From: github-actions[bot] ***@***.***>\nSent: Monday\n\n/cancel",
  "-- \nA signature\n+1 555 0100",
  "Sent from my iPhone",
  "Von meinem iPhone gesendet",
  "Envoyé de mon iPad",
];

test("case, a full stop, CRLF, odd spaces, a prefix and the tail of a mail change nothing", () => {
  const form = fc.record({
    name: fc.constantFrom(...Object.keys(COMMANDS)),
    lead: fc.constantFrom("", " ", "\n \n", "\ufeff", "\u00a0", "\u200b", "\u3000"),
    prefix: fc.constantFrom("/", "／", "/towpath ", "/Towpath\u00a0/"),
    upper: fc.boolean(),
    stop: fc.constantFrom("", ".", "!", "。"),
    text: fc.constantFrom(
      "",
      " Why not",
      "\nOne.\n\n> my quote\n\n---\nThanks",
      "\nIn 2027 it said:\n> this",
      "\n```sql\n--\n```",
    ),
    tail: fc.constantFrom(...TAILS),
    end: fc.constantFrom("\n", "\r\n"),
  });
  fc.assert(
    fc.property(form, ({ name, lead, prefix, upper, stop, text, tail, end }) => {
      const body = `${lead}${prefix}${upper ? name.toUpperCase() : name}${stop}${text}\n\n${tail}`;
      expect(parseComment(body.replaceAll("\n", end), false)).toMatchObject({ name, text: text.trim() });
      expect(parseComment(body, true) !== undefined).toBe(prefix.length > 1);
    }),
    SEEDED,
  );
});

const ORDINARY = [
  "> /approve",
  "> Quoted\n\nSee src/a.ts",
  "```\n/approve\n```",
  "`/approve`",
  "Fine.\n/approve",
  "See src/a.ts",
  "LGTM",
  "\r\nThanks",
];

test.each([
  ...ORDINARY,
  "    /approve",
  "\t/approve",
  "/usr/bin/env is missing",
  "/review",
  "/close",
  "/fixup",
  "/task",
  "// note",
])("%j is no command", (body) => {
  expect(parseComment(body, false)).toBeUndefined();
});

test.each([
  ["/aprove", "approve"],
  ["/cnacel", "cancel"],
  ["/towpath rejet", "reject"],
  ["/aks why?", "ask"],
  ["/towpath resume", "continue"],
])("%s suggests %s", (body, suggestion) => {
  expect(parseComment(body, false)).toMatchObject({ kind: "unknown", suggestion });
});

test.each([
  ["/stop", "pause cancel"],
  ["/Resume.", "continue"],
  ["/lgtm", "approve"],
  ["/aproove", "approve"],
  ["/ approve", "approve"],
  ["\\cancel", "cancel"],
  ["`/revise Shorter`", "revise"],
  ["@towpath retry", "retry"],
  ["Fine by me.\r\n/approve", "approve"],
  ["Looks good to me!", "approve"],
  ["`/approve` is refused for me", undefined],
  ["```\n/approve\n```", undefined],
  ["> /approve", undefined],
  ["See\n/run/secrets", undefined],
  ["/review", undefined],
  ["/retest", undefined],
  ["/rebase", undefined],
  ["/assign me", undefined],
  ["Looks good, apart from the title", undefined],
])("%j may have been meant as: %s", (body, meant) => {
  expect(findNearMiss(body, false)?.meant.join(" ")).toBe(meant);
});

test("with a required prefix, a word without it is another bot's", () => {
  expect([findNearMiss("/lgtm", true), findNearMiss("Fine.\n/approve", true)]).toEqual([undefined, undefined]);
  expect(findNearMiss("Fine.\n/towpath approve", true)?.meant).toEqual(["approve"]);
});

test("a workflow's own `ask` keeps its meaning", () => {
  expect(parseComment("/ask", false, ["ask"])).toMatchObject({ name: "own" });
});

const condition = parse(read("action/workflows/towpath.yml")).jobs.towpath.if;
const startsJob = (body: string, type = "User", issue = {}) =>
  holds(
    condition,
    { github: { event_name: "issue_comment", event: { issue, comment: { body, user: { type } } } } },
    "success",
  );

test("the shipped job's condition admits every command", () => {
  const lead = pieces(..." \t\n\r\v\u00a0\u1680\u2002\u2003\u2009\u2028\u202f\u205f\u3000\ufeff\u200b");
  fc.assert(
    fc.property(lead, fc.constantFrom("/approve", "／approve", "/towpath help", "/aprove"), (blank, command) => {
      fc.pre(parseComment(blank + command, false) !== undefined);
      expect([mayCommand(blank + command), startsJob(blank + command)]).toEqual([true, true]);
    }),
    SEEDED,
  );
});

test.each(["> ### Review\n> `/cancel`\n\n/approve", "> Review\r\n\r\n\r\n／Approve"])(
  "a command may follow a quote: %j",
  (body) => {
    expect(parseComment(body, false)).toMatchObject({ name: "approve", text: "" });
    expect([mayCommand(body), startsJob(body)]).toEqual([true, true]);
  },
);

test.each(["> Review\n/approve", "> Review\n\n    /approve", "> Review\n\nFine.\n/approve"])(
  "%j does not command",
  (body) => {
    expect(parseComment(body, false)).toBeUndefined();
  },
);

test("the shipped job's condition admits no ordinary comment, and no bot", () => {
  for (const body of [...ORDINARY, '"Quoted", see src/a.ts']) expect([body, startsJob(body)]).toEqual([body, false]);
  expect(startsJob("/approve", "Bot")).toBe(false);
});

test("where a run may be waiting, it also admits a numbered reply and a misplaced decision", () => {
  const ownPull = { user: { login: "github-actions[bot]" } };
  const meant = ["1b 2a", "1. Yes", "Recommended", "Fine.\n/approve", "`/approve`"];
  expect(meant.filter((body) => !startsJob(body, "User", ownPull) || startsJob(body))).toEqual([]);
  expect(
    ["Thanks", "```\n/approve\n```", "100% agreed", "See src/a.ts"].filter((body) => startsJob(body, "User", ownPull)),
  ).toEqual([]);
});

test("the manual lists the commands as `/help` does", () => {
  expect(read("docs/commands.md")).toContain(commandTable({ url: "", prefixed: false }));
});
