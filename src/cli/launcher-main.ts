import { createDirectBox } from "../sandbox/direct-box.js";
import type { Answer, Order } from "./launcher.js";

const box = createDirectBox({ env: process.env, shellInput: 0 });
const running = new Map<number, AbortController>();
const answer = (message: Answer): unknown => process.connected && process.send?.(message);

process.on("message", async ({ id, program }: Order) => {
  if (!program) return running.get(id)?.abort();
  const stop = new AbortController();
  running.set(id, stop);
  const result = await box.shell({ ...program, signal: stop.signal });
  running.delete(id);
  answer({ id, result });
});
// The box's watchdog ends whatever is still running.
process.on("disconnect", () => process.exit());
answer({ id: 0 });
