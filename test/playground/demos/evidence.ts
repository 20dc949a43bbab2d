import { JUDGE_AGENT, specFiles } from "../judge-plays.mjs";
import type { Narrator } from "../narrator.js";
import { showEvidence } from "../show-evidence.js";

export async function play(narrator: Narrator) {
  const issue = { title: "Search and remove notes", body: "Build the spec in .kiro/specs/search." };
  await narrator.open(issue, "towpath:evidence", { script: JUDGE_AGENT, files: specFiles("search") });
  await narrator.say("/again Filter the list by id, whatever it holds.");
  await showEvidence(narrator);
}
