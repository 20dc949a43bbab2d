/** What GitHub would not let publishing do. Publishing only reports it: the job's deciding stage acts on it. */
export type PublishObstacle =
  /** Someone deleted the work branch before its pull request could be opened. */
  | { kind: "branch-missing" }
  | { kind: "pull-refused"; forbidden: boolean; reason: string }
  /** The effect with this key is still queued. */
  | { kind: "merge-refused"; key: string; reason: string }
  /** The dismissal stays queued, which holds the roll-up, until someone who may has dismissed the review. */
  | { kind: "dismissal-refused"; review: number; by: string }
  /** GitHub will never carry out the effect with this key, and people must know. */
  | { kind: "effect-refused"; key: string; error: unknown }
  /** Something that may work later. If it was an effect, that is still queued under `key`. */
  | { kind: "publishing-failed"; key?: string; error: unknown };
