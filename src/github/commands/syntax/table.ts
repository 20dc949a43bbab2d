export interface CommandInfo {
  /** What follows the command's name. */
  usage: string;
  about: string;
}

/** Every comment command. Parsing, `/help` and the reference in the docs all come from this table. */
export const COMMANDS = {
  run: { usage: "[workflow] [key=value …]", about: "Start a workflow on this issue or pull request." },
  approve: { usage: "[commit]", about: "Pass the waiting gate." },
  reject: { usage: "[reason]", about: "Reject the waiting gate. The gate's comment says what follows." },
  revise: { usage: "<what to change>", about: "Send the work back to the agent, then return to the gate." },
  choose: { usage: "<option>", about: "Pick one of the gate's own options." },
  answer: { usage: "1b 2: your own words", about: "Answer the agent's questions. `recommended` takes its advice." },
  qa: { usage: "", about: "Ask for a QA review. It also works on a pull request that has no run." },
  goal: { usage: "<text>", about: "Have the builder work until a separate check finds the goal met." },
  reset: { usage: "[implementation]", about: "Take back the build, or all of the work, with a new commit." },
  retry: { usage: "[key=value …]", about: "Carry on after a failure, with corrected inputs if you give any." },
  pause: { usage: "", about: "Stop once the current step has finished." },
  continue: { usage: "", about: "Carry on after a pause." },
  cancel: { usage: "", about: "End the run now. Finished steps stay on the branch." },
  budget: { usage: "[cost=N] [calls=N] [minutes=N]", about: "Raise this run's caps and carry on." },
  status: { usage: "", about: "Show where the run stands." },
  help: { usage: "", about: "List these commands." },
  override: { usage: "<reason>", about: "Admins only: pass the waiting gate or a failed roll-up, on the record." },
} as const satisfies Record<string, CommandInfo>;

export type CommandName = keyof typeof COMMANDS;

export function isCommandName(word: string): word is CommandName {
  return Object.hasOwn(COMMANDS, word);
}
