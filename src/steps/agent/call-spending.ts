import { capsOf } from "../../engine/budget.js";
import type { Budget, Usage } from "../../engine/events.js";
import type { VisitContext } from "../../engine/performer.js";
import { NO_USAGE } from "../../engine/state.js";

/** A call that is under way records its cost each time it has spent this share of the cap, or a dollar. */
const SHARE_OF_CAP = 0.01;

/** Puts what one agent call spends in the run's journal as it goes, where the calls beside it see it. */
export class CallSpending {
  private recorded = 0;
  private unrecorded = 0;

  /** The call is counted before it is made, so that steps working side by side cannot all take the last one. */
  constructor(
    private readonly context: Pick<VisitContext, "run" | "visit">,
    private readonly configured: Budget,
  ) {
    context.run.record({ type: "spent", path: context.visit.path, usage: { ...NO_USAGE, calls: 1 } });
  }

  /** It follows a cap that a person changes during the call. */
  readonly costLeft = (): number => this.cap - (this.context.run.state.usage.cost + this.unrecorded);

  readonly onCost = (dollars: number): void => {
    this.unrecorded += dollars;
    if (this.unrecorded < Math.min(this.cap * SHARE_OF_CAP, 1) && this.costLeft() > 0) return;
    try {
      this.record(NO_USAGE, true);
    } catch {
      // Nothing here could report a full disk. The amount waits for the call's last record, which can.
    }
  };

  /** A session that could not be opened made no call, and gives that one back. */
  end(usage: Usage): void {
    // A program without a proxy tells its cost only now.
    this.unrecorded = Math.max(this.unrecorded, usage.cost - this.recorded, 0);
    this.record({ ...usage, calls: usage.calls - 1 });
  }

  private record(usage: Usage, ongoing?: true): void {
    const { run, visit } = this.context;
    const [cost, earlierCost] = [this.unrecorded, this.recorded || undefined];
    run.record({ type: "spent", path: visit.path, usage: { ...usage, cost }, ongoing, earlierCost });
    this.recorded += cost;
    this.unrecorded = 0;
  }

  private get cap(): number {
    return capsOf(this.context.run.state, this.configured).cost;
  }
}
