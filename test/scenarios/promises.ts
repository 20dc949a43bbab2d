import { type Call, CODE } from "./catalog-stage.js";

/** What people can see once the jobs have ended, and what the agents were asked so far. */
export interface Sight {
  status: string;
  /** Those of earlier runs, and the issue's, too. */
  statuses: string[];
  /** What the bot has posted since the last command. */
  said: string;
  labels: string[];
  /** The newest first. */
  pulls: { state: string; draft?: boolean; body: string | null }[];
  files: string[];
  rollUp?: string;
  calls: Call[];
}

export interface Move {
  offer: string;
  /** The person's own words in the command. */
  wish: string;
  reactions: string[];
  before: Sight;
  after: Sight;
}

const standing = ({ status }: Sight) => /^### .*/m.exec(status)?.[0] ?? "";
const isEnded = (sight: Sight) => /cancelled|rejected|aborted|withdrawn/.test(standing(sight));
const runOf = ({ status }: Sight) => /^<!-- towpath:status-(\w+)/.exec(status)?.[1];
const newCalls = ({ before, after }: Move) => after.calls.slice(before.calls.length);
/** With work that a person has left open, the judge rightly ends by saying so. */
const isLeftOpen = ({ said }: Sight) => said.includes("judge.not-shown");
const calls = (role: RegExp) => (move: Move) => newCalls(move).some((call) => role.test(call.role));
const movesOn = (move: Move) =>
  /^### (✋|❓|✅|⚠️ .*finished)/m.test(move.after.said) || isLeftOpen(move.after) || newCalls(move).length > 0;

/** What a command must do, by the command as it was offered. Every offer must fit a row. */
const PROMISES: [offer: RegExp, fault: string, isKept: (move: Move) => boolean][] = [
  [
    /^\/(revise|goal|spec|plan|fix|again|retest|answer)\b.*<|^\/answer$/,
    "no agent got the words",
    (move) => newCalls(move).some(({ prompt }) => prompt.includes(move.wish)),
  ],
  [/^\/(approve|freeze|tick|waive|sequential|parallel|more|answer|skip)\b/, "the run did not go on", movesOn],
  [/^\/spec\b/, "no spec was written", calls(/spec/)],
  [/^\/plan\b/, "no plan was written", calls(/planner/)],
  [/^\/(build|fix|goal|sequential|parallel)\b/, "nothing was built", calls(/builder|implement/)],
  [/^\/qa\b/, "there was no review", calls(/qa/)],
  [/^\/qa\b/, "an approval was lost", ({ before, after }) => before.rollUp !== "success" || after.rollUp === "success"],
  [/^\/describe\b/, "nothing was described", calls(/describe/)],
  [/^\/more\b/, "no questions were looked for", calls(/clarify/)],
  [
    /^\/judge\b/,
    "the run stopped, or said nothing",
    ({ after }) => after.said !== "" && !/stopped|paused/.test(standing(after)),
  ],
  [/^\/reset\b/, "the code is still there", ({ after }) => !after.files.includes(CODE)],
  [/^\/reset\b/, "nothing says what was taken back", ({ after }) => after.said.includes("Reset by writer")],
  [/^\/reset$/, "files are still there", ({ after }) => after.files.length === 0],
  [/^\/reset\b/, "nothing says how to go on", ({ after }) => after.said.includes("`/") && after.rollUp !== "success"],
  [/^\/(cancel|reject|abort)\b/, "the run did not end", ({ after }) => isEnded(after) && after.said !== ""],
  [
    /^\/pause\b/,
    "the run is not paused",
    ({ after }) => standing(after).includes("paused") && after.rollUp !== "success",
  ],
  [
    /^\/(continue|budget)\b/,
    "the run did not carry on, or did so in silence",
    (move) => move.after.said !== "" && (!standing(move.after).includes("paused") || newCalls(move).length > 0),
  ],
  [/^\/retry\b/, "nothing was tried again", (move) => newCalls(move).length > 0 || move.after.said !== ""],
  [/^\/run\b/, "no new run began", (move) => runOf(move.after) !== runOf(move.before) && movesOn(move)],
  [/^\/(status|help)\b/, "there was no answer", ({ after }) => after.said !== ""],
];

/** What must hold after any command. */
const ALWAYS: [fault: string, holds: (move: Move) => boolean][] = [
  ["it was refused", ({ reactions }) => reactions.length > 0 && !reactions.includes("confused")],
  ["a step failed", ({ after }) => !/^### ⚠️ Stopped/m.test(after.said) || isLeftOpen(after)],
  [
    "the roll-up is green too soon",
    ({ after }) => after.rollUp !== "success" || /finished|withdrawn/.test(standing(after)),
  ],
  [
    "what cannot be merged is to be merged",
    ({ after }) =>
      !/merge this pull request/i.test(after.said + after.status) ||
      (!after.pulls[0]?.draft && after.rollUp === "success"),
  ],
  [
    "the start label is still on",
    ({ after }) => !isEnded(after) || !after.labels.some((label) => label.startsWith("towpath")),
  ],
  [
    "an ended run is said to carry on",
    ({ after }) => !isEnded(after) || !after.statuses.join().includes("run carries on"),
  ],
  [
    "two pull requests close the issue",
    ({ after }) => after.pulls.filter(({ state, body }) => state === "open" && body?.includes("Closes #")).length <= 1,
  ],
];

export const MISFIT = "/choose nothing";

export function findBrokenPromises(move: Move): string[] {
  if (move.offer === MISFIT)
    return move.reactions.includes("confused") && move.after.said ? [] : ["it was not refused"];
  const promises = PROMISES.filter(([offer]) => offer.test(move.offer));
  if (promises.length === 0) return ["this test does not know what it must do"];
  const rules = [...ALWAYS, ...promises.map(([, fault, isKept]) => [fault, isKept] as const)];
  return rules.flatMap(([fault, holds]) => (holds(move) ? [] : fault));
}
