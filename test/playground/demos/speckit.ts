import type { Narrator } from "../narrator.js";
import { SPEC_KIT } from "../spec-kit-files.js";
import { REQUEST, TITLE } from "../story.js";

export async function play(narrator: Narrator) {
  await narrator.open({ title: TITLE, body: REQUEST }, "towpath:speckit", { files: SPEC_KIT });
  await narrator.say("/revise Say that the notes themselves are never changed.");
  await narrator.say("/approve");
  await narrator.say("/approve");
}
