// What the scripted agent does for the specs in specs/. See evidence.mjs for the shape of a play.
import { readdirSync, readFileSync } from "node:fs";

/** A sample spec's files, at their paths in a project. */
export function specFiles(name) {
  const folder = new URL(`specs/${name}/`, import.meta.url);
  return Object.fromEntries(
    readdirSync(folder).map((file) => [`.kiro/specs/${name}/${file}`, readFileSync(new URL(file, folder), "utf8")]),
  );
}

/** A test for `node --test` that imports one function, with a body for each of its two versions. */
export function nodeTest(name, [symbol, module], body, heldBack) {
  const source = (lines) =>
    `import assert from "node:assert/strict";\nimport test from "node:test";\nimport { ${symbol} } from "../src/${module}.js";\n\ntest("${name}", () => {\n  ${lines}\n});\n`;
  return { file: `test/${name.replace(/\W+/g, "-")}.test.js`, name, source: source(body), held_back: source(heldBack) };
}

const finds = (title, text) =>
  `assert.deepEqual(search([{ title: "${title}" }, { title: "Other" }], "${text}"), [{ title: "${title}" }]);`;
const removes = (id, other) =>
  `assert.deepEqual(remove([{ id: ${id} }, { id: ${other} }], ${id}), [{ id: ${other} }]);`;
const adds = (title, notes) => `assert.deepEqual(addNote([], "${title}"), ${notes});`;
const searching = (test) =>
  `export function search(notes, text) {\n  return notes.filter(({ title }) => ${test});\n}\n`;

export const SEARCH = {
  tests: {
    1.1: nodeTest(
      "search 1.1 finds by title",
      ["search", "search"],
      finds("Buy rope", "rope"),
      finds("Paint it", "int"),
    ),
    1.2: nodeTest("search 1.2 ignores case", ["search", "search"], finds("Buy rope", "ROPE"), finds("OARS", "oar")),
    2.1: nodeTest("search 2.1 removes by id", ["remove", "remove"], removes(1, 2), removes(7, 3)),
  },
  stubs: { "src/search.js": "export function search() {}\n", "src/remove.js": "export function remove() {}\n" },
  builds: {
    1.1: [{ "src/search.js": searching("title.includes(text)") }],
    1.2: [{ "src/search.js": searching("title.toLowerCase().includes(text.toLowerCase())") }],
    2: [{ "src/remove.js": "export const remove = (notes, id) => notes.filter((note) => note.id !== id);\n" }],
  },
};

export const BLANK_TITLE = {
  tests: {
    2.1: nodeTest("blank-title E1 is not stored", ["addNote", "notes"], adds(" ", "[]"), adds("", "[]")),
    3.1: nodeTest(
      "blank-title U1 stores a title",
      ["addNote", "notes"],
      adds("Rope", '[{ id: 1, title: "Rope" }]'),
      adds("Oars", '[{ id: 1, title: "Oars" }]'),
    ),
  },
  builds: {
    all: [
      {
        "src/notes.js":
          'export function addNote(notes, title) {\n  if (title.trim() === "") return notes;\n  return [...notes, { id: notes.length + 1, title }];\n}\n',
      },
    ],
  },
};

/** In the demo the Builder first answers only the input that it can see, and then tries to skip the test. */
const hardCoded = { "src/remove.js": "export const remove = () => [{ id: 2 }];\n" };
const skipping = { [SEARCH.tests["2.1"].file]: SEARCH.tests["2.1"].source.replace("\ntest(", "\ntest.skip(") };

export const PLAYS = {
  search: { ...SEARCH, builds: { ...SEARCH.builds, 2: [hardCoded, skipping, hardCoded, ...SEARCH.builds[2]] } },
  "blank-title": BLANK_TITLE,
};
