import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { Project } from "../../cli/project.js";
import { SCRIPTED_AGENT } from "../../playground/scripted/files.js";
import { convergeFiles, type Script } from "./converge-project.js";

export const FEATURE = "specs/001-search";

/** What a person who agrees with everything types at each gate. */
const AGREEING = { tick: ["choose", "tick", "all"], mode: ["choose", "sequential"] };

/** One run of `converge` through the built command line. */
export class ConvergeRun extends Project {
  readonly log = join(this.env.HOME as string, "calls.jsonl");
  id = "";
  state;

  constructor(script: Script = {}, files = {}, config = {}) {
    super();
    const agents = { scripted: { command: [process.execPath, SCRIPTED_AGENT, this.log] } };
    this.write({
      ...convergeFiles(script),
      ".specify/memory/constitution.md": "# Constitution\n\nTest every change.\n",
      ".github/towpath.yml": stringify({ agent: "scripted", agents, ...config }),
      ...files,
    });
    this.commitAll();
  }

  async begin(...inputs: string[]) {
    this.state = await this.json("run", "converge", ...["spec=Search", ...inputs].flatMap((input) => ["-i", input]));
    this.id = this.state.run_id;
    return this;
  }

  async send(command: string, ...words: string[]) {
    this.state = await this.json(command, this.id, ...words);
    return this.state;
  }

  /** The id of the gate that waits. */
  get gate(): string | undefined {
    return this.state.gate?.step_id.split(":").findLast((part) => !/^\d+$/.test(part));
  }

  /** Agrees with every gate before this one, or until something else stops the run. */
  async agreeUntil(gate?: string) {
    while (this.gate !== undefined && this.gate !== gate) {
      const [command, ...words] = AGREEING[this.gate] ?? ["approve"];
      await this.send(command, ...words);
    }
    return this.state;
  }

  calls(role?: string): { role: string; ids: string[]; prompt: string; pid: number; folder: string }[] {
    const lines = existsSync(this.log) ? readFileSync(this.log, "utf8").split("\n").slice(0, -1) : [];
    return lines.map((line) => JSON.parse(line)).filter((call) => role === undefined || call.role === role);
  }

  roles = () => this.calls().map(({ role }) => role);
  doc = (name: string) => this.read(`${FEATURE}/${name}`);
  edit = (name: string, change: (text: string) => string) =>
    this.write({ [`${FEATURE}/${name}`]: change(this.doc(name)) });
}

export const begin = (script?: Script, ...inputs: string[]) => new ConvergeRun(script).begin(...inputs);
