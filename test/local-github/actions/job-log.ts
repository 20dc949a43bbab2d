import type { Job, WorkflowCommand } from "../model/types.js";

const COMMANDS = new Set(
  "add-mask add-matcher add-path debug echo endgroup error group notice remove-matcher save-state set-env set-output stop-commands warning".split(
    " ",
  ),
);
const ESCAPES: Record<string, string> = { "%0D": "\r", "%0A": "\n", "%3A": ":", "%2C": ",", "%25": "%" };

/** The runner also still obeys the older `##[name]` form, anywhere in a line. */
function parseCommand(line: string): WorkflowCommand | undefined {
  const match = /^\s*::([^\s:]+)(?: (.*?))?::(.*)$/s.exec(line) ?? /##\[([^\s\]]+)(?: (.*?))?\](.*)$/s.exec(line);
  if (!match) return undefined;
  const [, name = "", properties = "", message = ""] = match;
  const decode = (text: string, codes: RegExp): string => text.replace(codes, (code) => ESCAPES[code] ?? code);
  const pairs = [...properties.matchAll(/([^,=]+)=([^,]*)/g)].map(([, key, value = ""]) => [
    key,
    decode(value, /%[0-9A-F]{2}/g),
  ]);
  return { name, properties: Object.fromEntries(pairs), message: decode(message, /%(0D|0A|25)/g) };
}

/** Turns a job's output into its stored log and its list of commands. A mask hides only what comes after it. */
export class JobLog {
  readonly #job: Job;
  #masks: string[] = [];
  #resumeToken: string | undefined;

  constructor(job: Job, secrets: string[]) {
    this.#job = job;
    for (const secret of secrets) this.#mask(secret);
  }

  #mask(secret: string): void {
    const parts = secret.split(/[\r\n]+/).map((part) => part.trim());
    this.#masks = [...this.#masks, ...parts.filter(Boolean)].sort((a, b) => b.length - a.length);
  }

  masked(text: string): string {
    return this.#masks.reduce((result, secret) => result.replaceAll(secret, "***"), text);
  }

  write(text: string): void {
    this.#job.log += `${this.masked(text)}\n`;
  }

  output(line: string): void {
    const command = parseCommand(line);
    if (this.#resumeToken !== undefined) {
      if (command?.name === this.#resumeToken) this.#resumeToken = undefined;
      else this.write(line);
    } else if (command && COMMANDS.has(command.name)) {
      this.#job.commands.push(command);
      if (command.name === "add-mask") this.#mask(command.message);
      else if (command.name === "stop-commands") this.#resumeToken = command.message;
      else if (command.name !== "debug") this.write(`##[${command.name}]${command.message}`);
    } else this.write(line);
  }
}
