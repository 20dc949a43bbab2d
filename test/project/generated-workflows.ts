import { readFileSync } from "node:fs";
import { parseConfig } from "../../src/config/read-config.js";
import { readActionsFile } from "../../src/setup/install/actions-files.js";
import { workflowFiles } from "../../src/setup/install/workflow-files.js";

export const OWN_CI = ".github/workflows/ci.yml";

const APP = { url: "https://towpath.example.com", id: 7 };
const HOSTS = { actions: {}, app: { app: APP }, "protected-app": { app: APP, protectRuns: true } };
const SOURCES = {
  copy: {},
  tag: { uses: "acme/towpath/action@v1" },
  commit: { uses: `acme/towpath/action@${"a1".repeat(20)}` },
};
const COMMITTERS = { bot: {}, signed: { committer: "Release: Bot #1 <bot@example.com>" } };

const SCHEDULED = `tasks: {tidy: {workflow: quick, schedule: "0 6 * * 1", title: Tidy up}}`;
const ciNamed = (name: string) => readActionsFile(OWN_CI, readFileSync(OWN_CI, "utf8").replace("CI", `"${name}"`));

/** The workflow files that `towpath init` writes for every combination of its choices, by a name that tells which. */
export function generateWorkflowVariants(): [name: string, text: string][] {
  const projects = {
    bare: { config: (parseConfig(undefined) as any).config, ci: [] },
    busy: { config: (parseConfig(SCHEDULED) as any).config, ci: ["C++", "Lint: [all] #1"].map(ciNamed) },
  };
  let variants = [{ name: "", choices: {} }];
  for (const options of [HOSTS, SOURCES, COMMITTERS]) {
    variants = variants.flatMap(({ name, choices }) =>
      Object.entries(options).map(([word, more]) => ({ name: `${name}${word}-`, choices: { ...choices, ...more } })),
    );
  }
  const nameByText = new Map<string, string>();
  for (const { name, choices } of variants) {
    for (const [kind, project] of Object.entries(projects)) {
      for (const [file, text] of workflowFiles({ dist: "dist", choices, ...project })) {
        if (text && !nameByText.has(text)) nameByText.set(text, `${name}${kind}-${file}`);
      }
    }
  }
  return [...nameByText].map(([text, name]) => [name, text]);
}
