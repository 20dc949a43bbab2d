// How a judged spec shows in git. Every command that reads a workflow loads this file, so it imports nothing.

export function evidencePath(folder: string): string {
  return `${folder}/evidence.json`;
}

/** Marks a step's commit as work for the judge to look at, even if the run ends before it does. */
export function specTrailer(folder: string): string {
  return `Towpath-Spec: ${folder}/`;
}
