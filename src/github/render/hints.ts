import type { GateRequest } from "../../engine/events.js";

/** `takes` follows the option in its command, so it is empty or starts with a space. */
export function hintFor({ hints = {} }: GateRequest, option: string): { takes: string; does?: string } {
  const hint = Object.hasOwn(hints, option) ? ` ${hints[option]?.replace(/\s+/g, " ")}` : "";
  const takes = /^(?: <[^<>`]+>:?)*/.exec(hint)?.[0] ?? "";
  return { takes, does: hint.slice(takes.length).trim() || undefined };
}
