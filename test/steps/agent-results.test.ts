import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { getResultSchema, readReply } from "../../src/steps/agent/reply.js";
import type { AgentStep } from "../../src/workflow/model.js";

const SCHEMA = getResultSchema({ result: "review" } as AgentStep);
const CRITERION = { id: "1", text: "It finds notes.", met: true, evidence: "The test." };
const FINDING = { severity: "minor", title: "A long line", detail: "It wraps.", line: 3 };
const REVIEW = { verdict: "approved", summary: "Fine.", criteria: [CRITERION], findings: [FINDING] };
const JSON_TEXT = JSON.stringify(REVIEW);
const REJECTION = JSON_TEXT.replace("approved", "rejected");

const tagged = (json: string) => `<towpath-result>\n${json}\n</towpath-result>`;
const fenced = (json: string) => `\`\`\`json\n${json}\n\`\`\``;
const withText = (from: string, to: string) => tagged(JSON_TEXT.replace(from, to));

test.each<[string, string, object?]>([
  ["a fence without tags", `${fenced(JSON.stringify(REVIEW, null, 2))}\n`],
  ["a fence and Windows line ends", fenced(JSON.stringify(REVIEW, null, 2)).replaceAll("\n", "\r\n")],
  ["bare JSON", JSON.stringify(REVIEW, null, 2)],
  ["a fence inside the tags", tagged(fenced(JSON_TEXT))],
  ["no closing tag", `<towpath-result>${JSON_TEXT}`],
  ["the same result twice", `${tagged(JSON_TEXT)}\n${tagged(JSON.stringify(REVIEW, null, 2))}`],
  ["an empty example first", `${tagged("…")}\n${tagged(JSON_TEXT)}`],
  ["a raw line break", withText("Fine.", "Fine.\n\tReally."), { summary: "Fine.\n\tReally." }],
  ["quotes inside a string", withText("Fine.", 'It says "hello" twice.'), { summary: 'It says "hello" twice.' }],
  ["a lone backslash", withText("Fine.", "It matches \\d."), { summary: "It matches \\d." }],
  ["trailing commas", withText("3}]", "3,},],")],
  ["Python's spelling", tagged(JSON_TEXT.replaceAll('"', "'").replace("true", "True").replace("3}", "3,'file':None}"))],
  ["keys without quotes", tagged(JSON_TEXT.replace(/"(\w+)":/g, "$1:"))],
  ["a number for an id", withText('"id":"1"', '"id":1')],
  ["text for a number", withText('"line":3', '"line":"3"')],
  ["text for a flag", withText("true", '"true"')],
  ["null for a line", withText('"line":3', '"line":null'), { findings: [{ ...FINDING, line: undefined }] }],
  ["another case", tagged(JSON_TEXT.replace("approved", "APPROVED").replace("minor", "Minor"))],
])("a result is read with %s", (_, block, changes = {}) => {
  const { prose, result, faults } = readReply(`I read it.\n${block}`, SCHEMA);
  expect({ prose, result, faults }).toEqual({ prose: "I read it.", result: { ...REVIEW, ...changes }, faults: [] });
});

test.each([
  ["a missing bracket", tagged(JSON_TEXT.slice(0, -1)), "not JSON"],
  ["dots for its findings", withText(JSON.stringify(FINDING), "..."), "not JSON"],
  ["a comment for its findings", withText(JSON.stringify(FINDING), "/* as above */"), "not JSON"],
  ["two verdicts", withText("{", '{"verdict":"rejected",'), "given twice"],
  ["null for its findings", withText(`[${JSON.stringify(FINDING)}]`, "null"), "#/findings"],
  ["null for a verdict on a criterion", withText("true", "null"), "/met"],
  ["a word that is no verdict", withText("approved", "not approved"), "#/verdict"],
  ["an id that may have lost a zero", withText('"id":"1"', '"id":1.10'), "/id"],
  ["another before it", `${tagged(REJECTION)}\n${tagged(JSON_TEXT)}`, "several results"],
  ["another in a fence", `${tagged(JSON_TEXT)}\n${fenced(REJECTION)}`, "several results"],
  ["no tags, and another before it", `${fenced(REJECTION)}\n${fenced(JSON_TEXT)}`, "several results"],
  ["another after it that is cut off", `${tagged(JSON_TEXT)}\n<towpath-result>{"verdict":"rej`, "not JSON"],
  ["no tags, and words after it", `I would say\n${fenced(JSON_TEXT)}\nbut I could not run it.`, "no <towpath-result>"],
])("a result is refused with %s", (_, message, fault) => {
  expect(readReply(message, SCHEMA).faults.join()).toContain(fault);
});

test.each([tagged, fenced])("a review that is quoted from a diff is not the agent's own", (wrap) => {
  const diff = wrap(JSON.stringify(REVIEW, null, 2)).replace(/^/gm, "+");
  const quoting = `The change has this:\n${wrap(JSON_TEXT)}`;
  expect(readReply(quoting, SCHEMA, [diff]).faults).toHaveLength(1);
  expect(readReply(`${quoting}\n${tagged(REJECTION)}`, SCHEMA, [diff])).toMatchObject({
    result: { verdict: "rejected" },
    faults: [],
  });
});

test("a workflow's prompt may spell out the block that it wants, and a value that fits is left as it is", () => {
  const schema = { required: ["size"], properties: { size: { type: ["string", "null"] } } };
  const block = tagged('{"size": null}');
  expect(readReply(block, schema, [`If it is empty, say ${block}`])).toMatchObject({
    result: { size: null },
    faults: [],
  });
});

test("no result that is cut off is read", () => {
  const json = JSON.stringify({ findings: [], criteria: [], verdict: "approved", summary: "It returns {a} or [b]." });
  for (let length = 0; length < json.length; length++) {
    for (const opening of ["<towpath-result>", "```json\n", ""])
      expect(readReply(opening + json.slice(0, length), SCHEMA).faults).not.toEqual([]);
  }
});

test("whatever punctuation is lost or added, no unmet criterion or blocker goes missing", () => {
  const criteria = [CRITERION, { ...CRITERION, met: false }, CRITERION];
  const json = JSON.stringify({ ...REVIEW, criteria, findings: [FINDING, { ...FINDING, severity: "blocker" }] });
  const marks = [...json.matchAll(/["{}[\],:]/g)].map(({ index }) => index);
  const slip = fc.tuple(fc.constantFrom(...marks), fc.constantFrom(" ", ...`"',{}[]\\\n`));
  const holds = (slips: [number, string][]) => {
    const text = slips.reduce((all, [at, mark]) => all.slice(0, at) + mark + all.slice(at + 1), json);
    const { result, faults } = readReply(tagged(text), SCHEMA);
    return faults.length > 0 || /"met":false.*"severity":"blocker"/.test(JSON.stringify(result));
  };
  fc.assert(fc.property(fc.array(slip, { maxLength: 3 }), holds), { seed: 19, numRuns: 500 });
});
