import { readFileSync } from "node:fs";
import { convergeFiles } from "../../methods/tasks/converge-project.js";
import { specFiles } from "./evidence-plays.mjs";
import { SPEC_KIT } from "./spec-kit-files.js";

const catalog = JSON.parse(readFileSync(new URL("../../../workflows-catalog/catalog.json", import.meta.url), "utf8"));

export const CATALOG_IDS = Object.keys(catalog.workflows);

/** Makes the scripted agent take `converge` through a question, a design, a fix and a second cycle. */
const CONVERGE_SCRIPT = { ui: true, questionRounds: 1, mismatches: 1, gaps: [["FR-002 partial"]] };

/** What the sample needs for every workflow of the catalog: Spec Kit's commands, a Kiro spec and a Kiro bug report. */
export const CATALOG_FILES = {
  ...convergeFiles(CONVERGE_SCRIPT),
  ...SPEC_KIT,
  ...specFiles("search"),
  ...specFiles("blank-title"),
};
