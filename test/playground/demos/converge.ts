import { WALKTHROUGHS } from "../scripted/walkthroughs.js";
import type { Narrator } from "./narration/narrator.js";

export async function play(narrator: Narrator) {
  await narrator.walkThrough(WALKTHROUGHS.converge);
}
