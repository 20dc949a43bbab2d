import { REQUEST, TITLE } from "../story.js";
import type { Narrator } from "./narration/narrator.js";

export async function play(narrator: Narrator) {
  await narrator.open({ title: TITLE, body: `${REQUEST} [[spec: ask]] [[builder: flaw]]` }, "towpath");
  await narrator.say("/answer 1a 2: Every note, in the order given");
  await narrator.say("/approve", "reader");
  await narrator.say("/revise Say that the notes themselves are never changed.");
  await narrator.say("/approve");
  await narrator.say("/approve");

  const comment = { path: "src/search.js", line: 1, body: "Add a line that says what this returns." };
  await narrator.act(
    "writer2",
    "reviews, and requests changes",
    `${comment.path}:${comment.line}: ${comment.body}`,
    () => narrator.story.review("REQUEST_CHANGES", "writer2", { body: "One small thing.", comments: [comment] }),
  );
  await narrator.act("writer2", "reviews, and approves", "Thank you.", () =>
    narrator.story.review("APPROVE", "writer2", { body: "Thank you." }),
  );
}
