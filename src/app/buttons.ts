import { createHash } from "node:crypto";
import type { Visit } from "../engine/state.js";
import { accessOf } from "../github/client/people.js";
import { type Click, clickProblem, clickSeries, clicksOn, signedKey } from "../github/commands/click.js";
import { waitingGate } from "../github/commands/decide.js";
import { NO_ACCESS } from "../github/commands/input.js";
import { clickComment } from "../github/render/check-runs.js";
import { postOnce } from "../github/thread/comments.js";
import { type Current, Desk } from "../github/thread/desk.js";
import { locate } from "../github/thread/locate.js";
import { dispatchOnce } from "./dispatch-once.js";
import type { AppServices } from "./repositories.js";
import { answer, readTimelines } from "./triage.js";

/** Puts a click on record and starts a job, which holds it to the gate's rules as it would a comment. */
export async function hearClick(services: AppServices, number: number, click: Click, delivery: string): Promise<void> {
  const { desk, problem } = await services.repository.reading(async () => {
    const opened = new Desk(services, (await locate(services, number)).store);
    return { desk: opened, problem: clickProblem(opened, click) };
  });
  const { store, thread, commentTarget } = desk;
  const [access] = await Promise.all([accessOf(services.api, click.by), readTimelines(desk), desk.liveConfig()]);
  const series = clickSeries(click);
  const key = series + createHash("sha256").update(delivery).digest("hex").slice(0, 12);
  // Only after a click was answered in words, as a refusal is, can another one mean anything new.
  const standing = clicksOn(desk, desk.places).find(
    (known) => known.key === key || (known.key.startsWith(series) && !store.knows(`reply-${known.key}`)),
  );
  if (standing && thread.handled.has(standing.key)) return;
  const refusal = access === "none" ? NO_ACCESS : problem && { refused: problem };
  if (refusal && !standing) {
    const at = services.clock.now().toISOString();
    const input = {
      kind: "unrecorded",
      key: series + refusal.refused.code,
      by: click.by,
      on: commentTarget,
      at,
    } as const;
    return answer(desk, input, refusal);
  }
  const body = (): string => clickComment(desk.site, waitingGate(desk.current as Current) as Visit, click);
  const { at } = standing ?? (await postOnce(desk, signedKey(services.app, commentTarget, key), commentTarget, body()));
  // Pressing again is how a person asks for another try at a click that a job has left waiting.
  await dispatchOnce(services, store.number, standing && standing.key !== key ? undefined : at);
}
