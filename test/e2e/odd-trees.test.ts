import { expect, test } from "@jest/globals";
import { playOddTree } from "../odd-trees/story.js";

const [first = 1, last = first] = (process.env.ODD_TREE_SEEDS ?? "1-4").split("-").map(Number);
const seeds = Array.from({ length: last - first + 1 }, (_, index) => first + index);

test.each(seeds)("on odd tree %i, a green check is true and no work is lost", async (seed) => {
  expect(await playOddTree(seed)).toEqual([]);
});
