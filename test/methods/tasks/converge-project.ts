/** What the stand-in agent finds and does. */
export interface Script {
  /** The spec has a screen. */
  ui?: boolean;
  /** The last words of the agent that writes the spec. */
  report?: string;
  questionRounds?: number;
  /** How many fixes the analysis needs, and in which file. */
  mismatches?: number;
  mismatchIn?: string;
  ambiguity?: boolean;
  /** This many `[P]` tasks, in place of the usual four. */
  independent?: number;
  /** Or a phase of each name, with one task. */
  phases?: string[];
  secondsPerTask?: number;
  /** Implementing claims success and writes nothing; adds a line to one shared file; ticks the task list. */
  idle?: boolean;
  clash?: boolean;
  ticksItself?: boolean;
  /** For each cycle, its gaps as `<source> <type>`. */
  gaps?: string[][];
  /** For each converge call, how it goes wrong. */
  lapses?: ("crash" | "stops-early" | "rewrites" | "ignores-tests")[];
  /** Roles and task ids whose first call never ends. */
  hangs?: string[];
}

const COMMANDS = "constitution specify clarify plan checklist tasks analyze implement converge".split(" ");

export const commandFile = (name: string) => ({
  [`.claude/skills/speckit-${name}/SKILL.md`]: `The project's ${name} command. Input: $ARGUMENTS\n`,
});

/** Stand-ins for what `specify init` installs, and the agent's script. */
export function convergeFiles(script: Script = {}): Record<string, string> {
  return {
    ...Object.assign({}, ...COMMANDS.map(commandFile)),
    ".specify/memory/constitution.md": "# [PROJECT_NAME] Constitution\n",
    "script.json": JSON.stringify(script),
  };
}
