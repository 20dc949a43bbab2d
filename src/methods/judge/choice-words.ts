export interface CriterionName {
  id: string;
  label?: string;
}

/** The criteria that a `waive` or `retest` names first, with the reason after them, or why it cannot be used. */
export function readChoiceWords<Criterion extends CriterionName>(
  verb: "waive" | "retest",
  text: string,
  open: readonly Criterion[],
): { named: Criterion[]; reason: string } | { fault: string } {
  if (open.length === 0) return { fault: `There is no open criterion to ${verb} here.` };
  const named: Criterion[] = [];
  let rest = text.trim();
  for (;;) {
    const [whole, word] = /^(?:and\s+)?([A-Za-z-]*\d(?:[\w.-]*\w)?)(?:[\s,:;.、，]+|$)/.exec(rest) ?? [];
    const criterion = open.find(({ id, label }) =>
      [id, label].some((name) => name?.toLowerCase() === word?.toLowerCase()),
    );
    if (whole && criterion) {
      named.push(criterion);
      rest = rest.slice(whole.length);
    } else if (word && (named.length === 0 || word.includes(".")))
      return { fault: `${word} is not one of the criteria in question: ${listIds(open)}.` };
    else break;
  }
  const isUnclear = rest === "" || (named.length === 0 && open.length > 1);
  return verb === "waive" && isUnclear ? { fault: describeWaiver(open) } : { named, reason: rest };
}

/** As a step's output holds them, for a decision to be checked before it is recorded. */
export function listNames(criteria: readonly CriterionName[]): CriterionName[] {
  return criteria.map(({ id, label }) => ({ id, label }));
}

function describeWaiver(open: readonly CriterionName[]): string {
  return `A waiver needs the criteria (of ${listIds(open)}) and a reason, such as: waive ${open[0]?.id} Checked by hand.`;
}

function listIds(criteria: readonly CriterionName[]): string {
  return criteria.map(({ id }) => id).join(", ");
}
