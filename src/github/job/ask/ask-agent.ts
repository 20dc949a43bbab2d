import { CONFIG_PATH, type Config } from "../../../config/config.js";
import { capsOf } from "../../../engine/budget.js";
import type { Budget, Usage } from "../../../engine/events.js";
import { type Problem, ProblemError } from "../../../problem.js";
import { chooseAgent } from "../../../runtime/agents/choose.js";
import type { Checkout } from "../../../runtime/git/repository.js";
import { PromptFiles } from "../../../steps/agent/prompt-files.js";
import { projectIntegration } from "../../../workflow/registry.js";
import { defaultTip } from "../../client/default-branch.js";
import { command } from "../../render/view.js";
import { mask, type Services } from "../../services.js";
import type { Ask } from "../../thread/events.js";
import type { ThreadReader } from "../../thread/reader.js";
import type { ThreadStore } from "../../thread/store.js";
import { millisecondsUntilGivingUp } from "../time-limit.js";
import { buildAskPrompt } from "./ask-prompt.js";
import { type AskedFiles, findAskedFiles } from "./asked-files.js";

/** `commit` is the one whose files the agent was given. */
export type AskOutcome = { usage: Usage; commit?: string; priceNote?: string } & (
  | { answer: string }
  | { problem: Problem }
);

const MAX_SECONDS = 15 * 60;

/** Puts one question to a read-only agent, in a checkout that the run's steps never see. No set-up runs there. */
export class AskAgent {
  private checkout?: Checkout;
  private files?: AskedFiles;

  constructor(
    private readonly services: Services,
    private readonly store: ThreadStore,
    private readonly reader: ThreadReader,
  ) {}

  /** Throws for what goes wrong before the agent is called. */
  async answer(ask: Ask, signal: AbortSignal): Promise<AskOutcome> {
    const { services, store, reader } = this;
    const { repository } = services;
    const live = await reader.liveConfig();
    if ("problem" in live) throw new ProblemError(live.problem);
    const left = findAllowance(store, reader, live.config);
    const rules = await defaultTip(services);
    const files = await findAskedFiles(services, store, ask, rules);
    const config = restrict(live.config, files.isFromFork);
    const integration = projectIntegration((await repository.rules(rules)).files);
    const agent = chooseAgent({
      config,
      workflowId: "ask",
      stepId: "ask",
      role: "ask",
      projectIntegration: integration,
    });
    const { agents, box, scratch } = services.tools(config);
    const promptFiles = new PromptFiles({ scratch, mask: (text) => mask(services, text) });
    try {
      const opening = this.open(files);
      // The next question uses the same folder, so nothing may still be writing to it.
      await Promise.all([agents.prepare(agent), opening]).finally(() => opening);
      const { folder, mounts } = await opening;
      const prompt = await buildAskPrompt(
        { services, store, reader },
        { ask, files, config, rules, scratch, promptFiles },
      );
      let costLeft = left.cost;
      const { usage, priceNote, ...reply } = await agents.run({
        ...{ agent, folder, signal, env: {}, extraArgs: [], readOnly: true },
        prompt,
        mounts,
        readableFolders: promptFiles.folders,
        costLeft: () => costLeft,
        onCost(dollars) {
          costLeft -= dollars;
        },
        timeoutSeconds: Math.ceil(Math.min(MAX_SECONDS, left.minutes * 60, millisecondsUntilGivingUp(services) / 1000)),
        onProgress: (line) => services.log(`ask: ${line}`),
      });
      const spent = { usage, priceNote, commit: files.commit };
      if (reply.kind === "answered" && reply.text.trim() !== "") return { ...spent, answer: reply.text };
      if (!("problem" in reply))
        return { ...spent, problem: { code: "ask.no-answer", message: "The agent said nothing.", next: "" } };
      // These codes' own next steps speak of a run's steps.
      const next: Record<string, string> = {
        "agent.timeout": "Ask something narrower.",
        "agent.budget": howToRaise("cost", store, reader),
      };
      return { ...spent, problem: { ...reply.problem, next: next[reply.problem.code] ?? reply.problem.next } };
    } finally {
      promptFiles.remove();
      // An answer that is paid for must not be lost to this.
      await agents
        .close()
        .then(() => box.close())
        .catch(({ message }) => services.log(message));
    }
  }

  private async open(files: AskedFiles): Promise<Checkout> {
    this.files = files;
    const view = (): AskedFiles["view"] => (this.files as AskedFiles).view;
    if (this.checkout) await this.checkout.checkOut(files.commit);
    this.checkout ??= await this.services.repository.checkOut({ commit: files.commit, view });
    await this.checkout.prepareWith(async () => {});
    return this.checkout;
  }
}

/** A thread's questions have caps of the run's size, and their own count, so that asking never pauses a run. */
function findAllowance(store: ThreadStore, reader: ThreadReader, config: Config): Budget {
  const { thread, active } = store;
  const caps = active ? capsOf(active.run.state, config.budget) : config.budget;
  const { cost, calls, seconds } = thread.askUsage;
  const left = { cost: caps.cost - cost, calls: caps.calls - calls, minutes: caps.minutes - seconds / 60 };
  const names = { cost: `$${caps.cost}`, calls: `${caps.calls} agent calls`, minutes: `${caps.minutes} minutes` };
  const reached = (["cost", "calls", "minutes"] as const).find((cap) => left[cap] <= 0);
  if (!reached) return left;
  const message = `The questions here have reached their cap of ${names[reached]}.`;
  throw new ProblemError({ code: "ask.budget", message, next: howToRaise(reached, store, reader) });
}

/** A cap that was set for the run hides the configuration's. */
function howToRaise(cap: keyof Budget, { active }: ThreadStore, { site }: ThreadReader): string {
  const isRunsOwn = active?.run.state.budget[cap] !== undefined;
  return isRunsOwn ? `Raise it with ${command(site, `budget ${cap}=N`)}.` : `Raise \`budget\` in ${CONFIG_PATH}.`;
}

/** Reading takes no secret. A fork's files are a stranger's, so beside them there is nothing but the model's proxy. */
function restrict(config: Config, isFromFork: boolean): Config {
  const withoutSecrets = { ...config, secrets: { setup: [], test: [] } };
  if (!isFromFork) return withoutSecrets;
  if (!config.sandbox) {
    throw new ProblemError({
      code: "ask.fork",
      message: "This pull request is from a fork, and an agent may open a fork's files only in the sandbox.",
      next: `Remove \`sandbox: false\` from ${CONFIG_PATH}.`,
    });
  }
  return { ...withoutSecrets, pass_env: [], network: { hosts: [], ports: [] }, accept_exposed_login: [] };
}
