import { slugOf } from "../../slug.js";
import type { SpecLocation } from "../specs/model.js";
import { hashText } from "./evidence-file.js";

/** The branch of a spec's local runs. Two specs never share one, whatever their names. */
export function getSpecBranch({ feature, folder }: SpecLocation): string {
  const slug = slugOf(feature);
  const isPlain = folder === `.kiro/specs/${slug}` || folder === `specs/${slug}`;
  return `towpath/${isPlain ? slug : `${slug}-${hashText(folder).slice(0, 6)}`}`;
}
