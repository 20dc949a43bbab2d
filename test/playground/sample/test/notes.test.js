import assert from "node:assert/strict";
import test from "node:test";
import { addNote } from "../src/notes.js";

test("a new note gets the next id", () => {
  assert.deepEqual(addNote([], "Buy rope"), [{ id: 1, title: "Buy rope" }]);
});
