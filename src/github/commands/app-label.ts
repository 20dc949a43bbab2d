import { CONFIG_PATH, type Config } from "../../config/config.js";
import { ProblemError } from "../../problem.js";
import { code } from "../render/inert.js";
import { command } from "../render/view.js";
import { type DecideContext, type Input, type InputResponse, refuse, workflowOfLabel } from "./input.js";
import { startByLabel } from "./start.js";

type Label = Extract<Input, { kind: "labeled" }>;

/** An App has no role in a repository, so only the configuration can let its label start a run. */
export async function startByAppLabel(context: DecideContext, input: Label): Promise<InputResponse> {
  const { store, reader } = context;
  const isOvertaken = store.active || Date.parse(input.at) + 1000 < Date.parse(store.run?.state.start.at ?? "");
  if (isOvertaken || !reader.timeline(input.on).hasLabel(input.label)) return {};
  const live = await reader.liveConfig();
  if ("problem" in live) throw new ProblemError(live.problem);
  if (isTrustedApp(live.config, input.by)) return startByLabel(context, input);
  const run = command(reader.site, `run ${workflowOfLabel(input.label)}`.trim());
  return refuse(
    "label.untrusted-app",
    `The label ${code(input.label)} has started no run, since this App is not trusted to start one.`,
    `Anyone with write access can comment ${run}. To trust the App from now on, add ${code(`trusted_apps: [${nameApp(input.by)}]`)} to ${code(CONFIG_PATH)}.`,
  );
}

export function isTrustedApp({ trusted_apps = [] }: Config, login: string): boolean {
  return trusted_apps.some((name) => nameApp(name) === nameApp(login));
}

function nameApp(login: string): string {
  return login.toLowerCase().replace(/^@|^app\/|\[bot\]$/g, "");
}
