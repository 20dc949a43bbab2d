export function addNote(notes, title) {
  return [...notes, { id: notes.length + 1, title }];
}
