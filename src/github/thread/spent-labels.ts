import { inputOf, workflowOfLabel } from "../commands/input.js";
import type { ThreadReader } from "./reader.js";
import { isAbandoned } from "./run-standing.js";
import type { ThreadStore } from "./store.js";

/** The start labels that have been answered and stand for no run. While one stays on, adding it again does nothing. */
export function listSpentLabels(store: ThreadStore, reader: ThreadReader): { on: number; name: string }[] {
  const { current, thread } = store;
  const live = current && !isAbandoned(current.run.state) ? current : undefined;
  const isSame = (name: string, label: string | undefined): boolean => name.toLowerCase() === label?.toLowerCase();
  const isInUse = (name: string): boolean =>
    live !== undefined && (isSame(name, live.onGitHub.label) || workflowOfLabel(name) === live.bundle.root.id);
  const wasUsed = (name: string): boolean =>
    isSame(name, thread.onGitHub?.label) || isSame(name, thread.pending?.request.label);

  return reader.timelines.flatMap((timeline) => {
    const on = timeline.number;
    const events = timeline.items.filter(({ label }) => label && workflowOfLabel(label.name) !== undefined);
    const latest = new Map(events.map((item) => [item.label?.name.toLowerCase(), item]));
    return [...latest.values()].flatMap((item) => {
      const name = item.label?.name as string;
      if (timeline.isGone || !timeline.hasLabel(name) || (on === store.number && isInUse(name))) return [];
      const input = inputOf(item, on);
      const isInput = input !== undefined && Date.parse(input.at) >= Date.parse(thread.since);
      // Towpath's own label looks like another App's, and is never handled.
      const mayBeOwn = !isInput || (input.kind === "labeled" && input.byApp);
      return (isInput && thread.handled.has(input.key)) || (mayBeOwn && wasUsed(name)) ? { on, name } : [];
    });
  });
}
