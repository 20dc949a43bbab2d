import { JUDGE_AGENT, specFiles } from "../judge-plays.mjs";
import type { Narrator } from "../narrator.js";
import { showEvidence } from "../show-evidence.js";

export async function play(narrator: Narrator) {
  const issue = { title: "Blank notes are stored", body: "The bug is described in .kiro/specs/blank-title." };
  await narrator.open(issue, "towpath:evidence", { script: JUDGE_AGENT, files: specFiles("blank-title") });
  await narrator.say("/approve");
  await showEvidence(narrator);
}
