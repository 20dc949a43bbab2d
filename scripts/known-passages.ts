// Usage: npx tsx scripts/known-passages.ts <a clone of github/spec-kit, with its tags>
// Writes the digests of the passages that `trimCommand` may leave out. Read each new passage that it prints: it must
// hold nothing but what its kind says.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { identifyPassage, listPassages } from "../src/steps/agent/command-passages.js";
import type { KnownPassages } from "../src/steps/agent/trim-command.js";

const FILE = new URL("../src/steps/agent/known-passages.json", import.meta.url);

/** Each is matched against the command's name, a colon and a passage. */
const KINDS: Record<keyof KnownPassages, RegExp[]> = {
  hooks: [
    /^\w+:## (Pre-Execution Checks|Post-Execution Checks|Mandatory Post-Execution Hooks)\s[\s\S]*extensions\.yml/,
    /^\w+:(### )?\d+\. \**Check for extension hooks/,
    /^\w+:- \[ \] Extension hooks dispatched/,
  ],
  questions: [
    /^clarify:\d+\. Sequential questioning loop/,
    /^checklist:\d+\. \*\*Clarify intent/,
    /^specify: +- \*\*If \[NEEDS CLARIFICATION\] markers remain/,
    /^analyze:### \d+\. Offer Remediation/,
  ],
  edits: [
    /^clarify:\d+\. (Integration after EACH|Validation \(performed after EACH|Write the updated spec|\*\*Re-validate Spec)/,
    /^clarify:- \[ \] Spec (ambiguities identified and clarifications integrated|quality checklist re-validated)/,
  ],
  reports: [
    /^clarify:(## Completion Report|\d+\. Report completion)/,
    /^analyze:(### \d+\. (Produce Compact Analysis Report|Provide Next Actions)|## Specification Analysis Report)/,
    /^converge:(### \d+\. (Present the In-Session|Provide Next Actions)|## Convergence Findings)/,
  ],
};

const [clone] = process.argv.slice(2);
if (clone === undefined) throw new Error("Name a clone of github/spec-kit.");
const git = (...args: string[]): string => execFileSync("git", ["-C", clone, ...args], { encoding: "utf8" });

const commandOfBlob = new Map<string, string>();
for (const tag of git("tag", "--list", "v*").trim().split("\n")) {
  for (const [, blob, name] of git("ls-tree", tag, "templates/commands/").matchAll(/(\w{40})\t.*\/(\w+)\.md$/gm))
    commandOfBlob.set(blob as string, name as string);
}

const known: Record<string, string[]> = JSON.parse(readFileSync(FILE, "utf8"));
for (const [blob, command] of commandOfBlob) {
  for (const passage of listPassages(git("cat-file", "blob", blob).split("\n"))) {
    const [kind] =
      Object.entries(KINDS).find(([, all]) => all.some((one) => one.test(`${command}:${passage.text}`))) ?? [];
    const [ids, id] = [known[kind ?? ""], identifyPassage(passage)];
    if (!ids || ids.includes(id)) continue;
    ids.push(id);
    console.log(`===== ${kind}, in ${command}: ${id}\n${passage.text}`);
  }
}
writeFileSync(FILE, `${JSON.stringify(known, null, 2)}\n`);
