import { isDeepStrictEqual } from "node:util";
import type { Config } from "../../config/config.js";
import { inSamePackage } from "../../config/packages.js";
import { statusOf } from "../../engine/state.js";
import type { Json } from "../../workflow/value.js";
import { defaultTip } from "../client/default-branch.js";
import { configurationReply } from "../render/configuration.js";
import { block, paragraphs } from "../render/inert.js";
import { notNow } from "../render/replies.js";
import type { CurrentRun } from "../thread/current-run.js";
import { type CommandContext, DONE, type InputResponse } from "./input.js";

/** The keys in which the default branch's configuration differs from the run's. */
export function listChangedKeys({ config }: CommandContext, current: CurrentRun): string[] {
  // The run's has been through the journal, which drops undefined values.
  const [live, own] = JSON.parse(JSON.stringify([inSamePackage(config(), current.run.state), current.config]));
  const keys = Object.keys({ ...live, ...own }) as (keyof Config)[];
  return keys.filter((key) => !isDeepStrictEqual(live[key], own[key]));
}

/** `/retry` where nothing has failed: the run stays where it is, under the default branch's configuration. */
export async function takeUpConfig(context: CommandContext, current: CurrentRun): Promise<InputResponse> {
  const { services, store, reader, job, config } = context;
  const { run } = current;
  const keys = listChangedKeys(context, current);
  const isWaiting = statusOf(run.state) === "waiting";
  // The run carrying on, or its checks coming back, is answer enough.
  if (keys.length === 0 && !isWaiting && !job?.isWorking) return DONE;
  if (keys.length > 0) {
    store.record({ type: "retried", rules: await defaultTip(services) });
    run.record({ type: "configured", config: inSamePackage(config(), run.state) as unknown as Json });
  }
  const waiting = isWaiting && notNow(reader.site, store.thread, run.state);
  const reply = paragraphs(
    configurationReply(reader.site, keys),
    waiting && block(`${waiting.message} ${waiting.next}`),
    job?.isWorking && "The step that is working carries on as it began.",
  );
  return { reaction: "+1", reply };
}
