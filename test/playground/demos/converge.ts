import { CONVERGE_AGENT, convergeFiles } from "../../methods/tasks/converge-project.js";
import type { Narrator } from "../narrator.js";
import { TITLE } from "../story.js";

export async function play(narrator: Narrator) {
  const files = convergeFiles({ ui: true, questionRounds: 1, mismatches: 1, gaps: [["FR-002 partial"]] });
  const body = "With many notes it is hard to find one. Put a search box above the list.";
  await narrator.open({ title: TITLE, body }, "towpath:converge", { files, script: CONVERGE_AGENT });
  await narrator.say("/answer 1b 2: As stored, newest last");
  await narrator.say("/approve");
  await narrator.say("/revise Mock-ups are at https://example.com/search. Keep the box in view while scrolling.");
  await narrator.say("/freeze");
  await narrator.say("/tick 1 2");
  await narrator.say("/waive 3: accents can wait");
  await narrator.say("/parallel");
}
