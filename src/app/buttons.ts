import { createHash } from "node:crypto";
import type { Visit } from "../engine/state.js";
import { accessOf } from "../github/client/people.js";
import { type Click, clickKey, clickProblem, clicksOn, isSameClick, signedKey } from "../github/commands/click.js";
import { waitingGate } from "../github/commands/decide.js";
import { NO_ACCESS } from "../github/commands/input.js";
import { clickComment } from "../github/render/check-runs.js";
import { type OwnComment, postOnce } from "../github/thread/comments.js";
import type { CurrentRun } from "../github/thread/current-run.js";
import { locate } from "../github/thread/locate.js";
import { ThreadReader } from "../github/thread/reader.js";
import { effectsAbout } from "../github/thread/state.js";
import { dispatchOnce } from "./dispatch-once.js";
import type { AppServices } from "./repositories.js";
import { answer } from "./triage.js";

/** Puts a click on record and starts a job, which holds it to the gate's rules as it would a comment. */
export async function hearClick(services: AppServices, number: number, click: Click, delivery: string): Promise<void> {
  const { store, reader, problem } = await services.repository.reading(async () => {
    const { store } = await locate(services, number);
    const reader = new ThreadReader(services, store);
    return { store, reader, problem: clickProblem(store.current, reader.site, click) };
  });
  const { thread, commentTarget } = store;
  const [access] = await Promise.all([accessOf(services.api, click.by), reader.readOnce(), reader.liveConfig()]);
  const key = clickKey(click, createHash("sha256").update(delivery).digest("hex").slice(0, 12));
  // Only after a click was answered in words, as a refusal is, can another one mean anything new.
  const answered = new Set(effectsAbout(thread, "reply").map(({ input }) => input));
  const standing = clicksOn(services.app, reader).find(
    (known) => known.key === key || (isSameClick(known, click) && !answered.has(known.key)),
  );
  if (standing && thread.handled.has(standing.key)) return;
  const refusal = access === "none" ? NO_ACCESS : problem && { refused: problem };
  if (refusal && !standing) {
    const at = services.clock.now().toISOString();
    const input = {
      kind: "unrecorded",
      key: clickKey(click, refusal.refused.code),
      by: click.by,
      on: commentTarget,
      at,
    } as const;
    return answer({ services, store, reader }, input, refusal);
  }
  const post = (): Promise<OwnComment> => {
    const body = clickComment(reader.site, waitingGate(store.current as CurrentRun) as Visit, click);
    return postOnce(services, reader, { key: signedKey(services.app, commentTarget, key), on: commentTarget, body });
  };
  const { at } = standing ?? (await post());
  // Pressing again is how a person asks for another try at a click that a job has left waiting.
  await dispatchOnce(services, store.number, standing && standing.key !== key ? undefined : at);
}
