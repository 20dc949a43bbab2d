import { makeAsciiSlug, makeSlug } from "../../slug.js";
import type { SpecLocation } from "../specs/model.js";
import { hashText } from "./evidence-file.js";

/**
 * The names that the branch of a spec's local runs may have. A new branch gets the first; version 0.1.0 gave it the
 * second. Two specs never share one, whatever their names.
 */
export async function listSpecBranches({ feature, folder }: SpecLocation): Promise<string[]> {
  return [await makeSlug(feature), makeAsciiSlug(feature)].map((slug) => {
    const isPlain = folder === `.kiro/specs/${slug}` || folder === `specs/${slug}`;
    return `towpath/${isPlain ? slug : `${slug}-${hashText(folder).slice(0, 6)}`}`;
  });
}
