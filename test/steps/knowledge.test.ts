import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "@jest/globals";
import { writeFiles } from "../../src/runtime/agents/call-folder.js";
import { describeKnowledge } from "../../src/steps/agent/knowledge.js";
import { PromptFiles } from "../../src/steps/agent/prompt-files.js";

const scratch = mkdtempSync(join(tmpdir(), "towpath-knowledge-"));
afterAll(() => rmSync(scratch, { recursive: true }));

async function listed(files: Record<string, string | Buffer>) {
  const snapshot = {
    names: new Set(Object.keys(files)),
    read: (name: string) => Buffer.from(files[name]),
    async copy(folders: string[]) {
      const copy = mkdtempSync(join(scratch, "copy-"));
      const inside = Object.entries(files).filter(([path]) => folders.some((one) => path.startsWith(`${one}/`)));
      writeFiles(copy, Object.fromEntries(inside));
      return copy;
    },
  };
  const text = await describeKnowledge(snapshot, new Set(), new PromptFiles({ scratch, mask: (same) => same }));
  return [...text.matchAll(/^- (.*?)(?:: (\/\S+))?$/gm)].map(([, label, file]) => ({ label, file }));
}

const page = (keys: string) => `---\n${keys}\n---\nThe text.\n`;
const PDF = page("name: pdf\ndescription: Fills in forms.");

test.each([
  [{ ".agents/skills/pdf/SKILL.md": PDF, ".claude/skills/pdf/SKILL.md": PDF }, ['Skill "pdf" (Fills in forms.)']],
  [{ "web/.claude/skills/pdf/skill.md": `\ufeff${PDF.replaceAll("\n", "\r\n")}` }, ['Skill "pdf" (Fills in forms.)']],
  [{ ".claude/skills": "../ai/", "ai/pdf/SKILL.md": PDF, "aim/a/SKILL.md": "" }, ['Skill "pdf" (Fills in forms.)']],
  [{ ".github/skills/pdf": "../../tools/pdf", "tools/pdf/SKILL.md": PDF }, ['Skill "pdf" (Fills in forms.)']],
  [
    { ".claude/skills/a/SKILL.md": page("description: Use when: you see @notes.md") },
    ['Skill "a" (Use when: you see notes.md)'],
  ],
  [{ ".claude/skills/a/SKILL.md": page("description: >\n  Two\n\n  lines") }, ['Skill "a" (Two lines)']],
  [{ ".claude/skills/a/SKILL.md": page("{ not YAML") }, ['Skill "a"']],
  [{ ".claude/skills/deploy/SKILL.md": page("disable-model-invocation: true") }, []],
  [{ ".claude/skills/speckit-plan/SKILL.md": PDF, "vendor/lib/AGENTS.md": "Theirs.", "api/AGENTS.md": " \n" }, []],
  [
    { "api/AGENTS.md": "Rule.", "api/CLAUDE.md": "AGENTS.md", "api/.claude/CLAUDE.md": "More." },
    ["Instructions for api/"],
  ],
  [
    { ".github/instructions/ts.instructions.md": page("applyTo: **/*.ts") },
    ['Rules for **/*.ts, "ts.instructions.md"'],
  ],
  [{ ".claude/rules/db/sql.md": page("paths:\n  - *.sql\n  - db/**") }, ['Rules for *.sql, db/**, "sql.md"']],
  [{ ".claude/rules/tone.md": "Be brief." }, ['Rules for all work, "tone.md"']],
  [{ ".cursor/rules/ui.mdc": page("description: Forms\nglobs:\nalwaysApply: false") }, ['Rules "ui.mdc" (Forms)']],
  [
    { ".claude/agents/dba.md": page("description: Tunes SQL") },
    ['Brief for a sub-agent, or for you, "dba" (Tunes SQL)'],
  ],
  [{ "api/AGENTS.md": Buffer.from("caf\xe9", "latin1") }, [expect.stringMatching(/not available.*is not UTF-8/)]],
])("%j is offered as %j", async (files, labels) => {
  expect((await listed(files)).map(({ label }) => label)).toEqual(labels);
});

test("a folder's instructions come with what they import", async () => {
  const [{ file }] = await listed({ "api/CLAUDE.md": "See @../docs/api.md", "docs/api.md": "Version every route." });

  expect(readFileSync(file, "utf8")).toMatch(/See docs\/api\.md.*Version every route/s);
});

test("too many files are refused before any is read", async () => {
  const files = Object.fromEntries(Array.from({ length: 2001 }, (_, index) => [`p${index}/AGENTS.md`, undefined]));

  await expect(listed(files)).rejects.toThrow("over the limit of 2000");
});
