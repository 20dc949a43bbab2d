import CATALOG_COMMANDS from "../../../../workflows-catalog/internal/commands.json" with { type: "json" };

export interface CommandInfo {
  /** What follows the command's name. */
  usage: string;
  about: string;
  /** The workflow that it starts on a pull request without a run, and what to say on an issue without one. */
  starts?: {
    workflow: string;
    refusalOnIssue: string;
    /** The workflow's input that takes the command's words, which are then required. */
    input?: string;
    /** The run has no say in whether the pull request passes, and leaves it when it ends. */
    oneOff?: boolean;
  };
  /** Where the run's workflow does not offer it, it is a request for changes. */
  revises?: boolean;
}

/** Every comment command. Parsing, `/help` and the reference in the docs all come from this table. */
export const COMMANDS = {
  run: { usage: "[workflow] [key=value …]", about: "Start a workflow on this issue or pull request." },
  approve: { usage: "[gate] [commit]", about: "Pass the waiting gate." },
  reject: { usage: "[reason]", about: "Reject the waiting gate. The gate's comment says what follows." },
  revise: { usage: "<what to change>", about: "Send the work back to the agent that wrote it." },
  choose: { usage: "<option>", about: "Pick one of the gate's own options." },
  answer: { usage: "1b 2: your own words", about: "Answer the agent's questions. `recommended` takes its advice." },
  ask: {
    usage: "<question>",
    about: "Get an answer from an agent that changes nothing. It needs no run, and works in review threads too.",
  },
  ...CATALOG_COMMANDS,
  retry: {
    usage: "[key=value …]",
    about:
      "Carry on after a failure, with corrected inputs if you give any. At any time, take up the default branch's configuration.",
  },
  pause: { usage: "", about: "Stop once the current step has finished." },
  continue: { usage: "", about: "Carry on after a pause." },
  cancel: { usage: "", about: "End the run now. Finished steps stay on the branch." },
  budget: { usage: "[cost=N] [calls=N] [minutes=N]", about: "Raise this run's caps and carry on." },
  status: { usage: "", about: "Show where the run stands." },
  help: { usage: "", about: "List these commands." },
  override: {
    usage: "<reason>",
    about: "Admins only: pass the waiting gate or a failed `towpath` check, on the record.",
  },
} as const satisfies Record<string, CommandInfo>;

export type CommandName = keyof typeof COMMANDS;

/** The catalog only lists these. The run's workflow gives them their meaning, as actions of its board. */
export type CatalogCommandName = keyof typeof CATALOG_COMMANDS;

export function isCatalogCommand(word: string): word is CatalogCommandName {
  return Object.hasOwn(CATALOG_COMMANDS, word);
}

export function commandInfo(word: string): CommandInfo | undefined {
  return isCommandName(word) ? COMMANDS[word] : undefined;
}

/** The command that is short for `/run <id>` on a pull request. */
export function findStartingCommand(id: string): string | undefined {
  return Object.keys(COMMANDS).find((name) => commandInfo(name)?.starts?.workflow === id);
}

export function isOneOffWorkflow(id = ""): boolean {
  return commandInfo(findStartingCommand(id) ?? "")?.starts?.oneOff === true;
}

/** A decision needs its place among the conversation's comments, to tell which version its sender saw. */
export function worksInReviews(word: string): boolean {
  return word === "ask" || commandInfo(word)?.revises === true;
}

export function isCommandName(word: string): word is CommandName {
  return Object.hasOwn(COMMANDS, word);
}
