/** What one package of a workspace printed, without the label that its runner puts before each line. */
export interface Member {
  name: string;
  lines: string[];
}

/** The line with which pnpm or Turborepo starts a package's script. It gives the label and the package. */
const STARTS = [/^((\S+) \S+)\$ /, /^(([^\s:]+):\S+): cache (?:miss|hit|bypass), /];
const LABELLED = /^(\S+(?: \S+)??):(?: |$)/;
const PNPM_FAILED = "Failed";
const TURBO_FAILED = /^([^\s#]+)#(\S+): +(?:ERROR|WARNING) +command /;

/**
 * Packages run side by side, so their lines are mixed. This sorts out those of each package that failed, and the lines
 * of no package. Undefined when no labelled package failed.
 */
export function splitByMember(lines: readonly string[]): { failed: Member[]; rest: string[] } | undefined {
  const members = new Map<string, Member>();
  const failedLabels = new Set<string>();
  const rest: string[] = [];
  for (const line of lines) {
    const [, started, name = ""] = STARTS.map((start) => start.exec(line)).find(Boolean) ?? [];
    if (started) {
      // Turborepo's line holds a hash of the package's files.
      const first = line.replace(/ cache .*/, "");
      members.set(started, { name, lines: [...(members.get(started)?.lines ?? []), first] });
      continue;
    }
    const [prefix = "", label = ""] = LABELLED.exec(line) ?? [];
    const member = members.get(label);
    const own = line.slice(prefix.length);
    if (member) member.lines.push(own);
    else rest.push(line);
    if (member && own === PNPM_FAILED) failedLabels.add(label);
    const turbo = TURBO_FAILED.exec(line);
    if (turbo) failedLabels.add(`${turbo[1]}:${turbo[2]}`);
  }
  const failed = [...failedLabels].sort().flatMap((label) => members.get(label) ?? []);
  return failed.length > 0 ? { failed, rest } : undefined;
}
