/** All that the smoke test makes has a fixed name, so that a later run can clear away what a killed one left. */
export const MARK = "towpath-smoke";

export const BRANCHES = {
  person: `${MARK}/person`,
  job: `${MARK}/job`,
  older: `${MARK}/older`,
  behind: `${MARK}/behind`,
  orphan: `${MARK}/orphan`,
  control: `${MARK}/control`,
};

export const HIDDEN = {
  person: "refs/towpath/smoke/person",
  job: "refs/towpath/smoke/job",
  large: "refs/towpath/smoke/large",
};

export const WORKFLOW = `${MARK}.yml`;

export const FILES = {
  workflow: `.github/workflows/${WORKFLOW}`,
  relay: `.github/workflows/${MARK}-relay.yml`,
  reviews: `.github/workflows/${MARK}-reviews.yml`,
  action: `.github/${MARK}/action.yml`,
  program: `.github/${MARK}/index.mjs`,
};

/** Starts the line of a job's log that holds its results. */
export const RESULTS = `${MARK}-results`;

export function refOf(branch: string): string {
  return `refs/heads/${branch}`;
}
