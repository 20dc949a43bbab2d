import { WALKTHROUGHS } from "../scripted/walkthroughs.js";
import type { Narrator } from "./narration/narrator.js";
import { showEvidence } from "./narration/show-evidence.js";

export async function play(narrator: Narrator) {
  await narrator.walkThrough(WALKTHROUGHS.bugfix);
  await showEvidence(narrator, "blank-title");
}
