import { CHECK_REASONS, type Check, type CheckReason } from "../render/checks.js";

/** A commit status has no field for data, so a check's reason travels in the fragment of its link. */
function fragmentOf(reason: CheckReason): string {
  return `#towpath-${reason}`;
}

export function encodeReason(check: Check): Check {
  return check.reason ? { ...check, url: check.url + fragmentOf(check.reason) } : check;
}

/** For a check as GitHub returns it. */
export function decodeReason(check: Check): Check {
  const fragment = /#.*$/.exec(check.url ?? "")?.[0];
  const reason = CHECK_REASONS.find((known) => fragmentOf(known) === fragment);
  return { ...check, reason: reason ?? migrateReason(check) };
}

/** Version 0.1.0 wrote no reasons. These are the descriptions that it left on commits, so they never change. */
const REASONS_BY_DESCRIPTION: readonly [RegExp, CheckReason][] = [
  [/^A run was asked for, and cannot start yet$/, "starting"],
  [/^The saved run cannot be read$/, "unreadable"],
  [/^Held by the run on pull request \d+, which has this commit too$/, "held"],
];

function migrateReason({ description }: Check): CheckReason | undefined {
  return REASONS_BY_DESCRIPTION.find(([shape]) => shape.test(description))?.[1];
}
