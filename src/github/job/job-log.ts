/**
 * Writes to the job's log. The runner obeys `::` at the start of a line and `##[` anywhere in it, so every line gets
 * a prefix and the second form is broken up: no text from an agent or a person can issue a workflow command.
 */
export function logLine(text: string): void {
  for (const line of text.split(/\r\n|[\r\n\u0085\u2028\u2029]/)) console.log(`│ ${line.replaceAll("##[", "## [")}`);
}
