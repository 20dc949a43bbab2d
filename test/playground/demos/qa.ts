import type { Narrator } from "./narration/narrator.js";

const search = (match: string) => ({
  "src/search.js": `export function search(notes, text) {\n  return notes.filter((note) => ${match});\n}\n`,
});

export async function play(narrator: Narrator) {
  await narrator.openPull("search", search("note.title.includes(text)"));
  await narrator.say("/qa");
  await narrator.act("writer", "pushes a fix", "Ignore case", () =>
    narrator.story.push(search("note.title.toLowerCase().includes(text.toLowerCase())")),
  );
  await narrator.say("/qa");
}
