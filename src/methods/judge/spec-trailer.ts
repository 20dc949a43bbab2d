/** Marks a step's commit as work for the judge to look at, even if the run ends before it does. */
export function specTrailer(folder: string): string {
  return `Towpath-Spec: ${folder}/`;
}
