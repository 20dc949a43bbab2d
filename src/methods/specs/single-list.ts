import { parseListItems, toCriterion } from "./items.js";
import { isLabel, type Line, textOf } from "./lines.js";
import type { Criteria } from "./model.js";
import { criteriaIn, namesCriteria } from "./requirements.js";

/** Problem, Scope and Non-goals come first in the spec that `spec-plan-build` writes. */
const CRITERIA_SECTION = 3;

/** A spec with one list of criteria: Towpath's own, or Spec Kit's older template with its one unnumbered story. */
export function readSingleList(lines: readonly Line[], id: string, prefix: string): Criteria {
  const criteria = criteriaIn(sectionOfCriteria(lines), true).map((item) =>
    toCriterion(prefix + item.number, id, item),
  );
  if (criteria.length === 0) return { requirements: [], criteria };
  const title = lines.find((line) => line.level > 0)?.text ?? "";
  return { requirements: [{ id, title, text: textOf(lines), criteria: criteria.map((each) => each.id) }], criteria };
}

function sectionOfCriteria(lines: readonly Line[]): Line[] {
  const named = lines.filter((line) => line.level !== 1 && namesCriteria(line));
  // The older template has "Acceptance Scenarios" and, further down, a "Review & Acceptance Checklist".
  const label = named.find((line) => !/checklist/i.test(line.plain));
  if (label) {
    const rest = lines.slice(lines.indexOf(label));
    const end = rest.findIndex((line, index) => index > 0 && line.level > 0 && line.level <= (label.level || 6));
    return end < 0 ? rest : rest.slice(0, end);
  }
  const hasHeadings = lines.some((line) => line.level === 2);
  const sections: Line[][] = [];
  for (const line of lines) {
    if (hasHeadings ? line.level === 2 : line.level !== 1 && isLabel(line)) sections.push([]);
    else sections.at(-1)?.push(line);
  }
  const lists = sections.filter((section) => parseListItems(section).some((item) => item.number));
  return lists.find((list) => lists.length === 1 || list === sections[CRITERIA_SECTION]) ?? [];
}
