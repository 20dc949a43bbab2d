export interface Case {
  name: string;
  workflow: string;
  /** The timed command. `resume` and `status` act on a run that was started beforehand, untimed. */
  verb: "run" | "resume" | "status";
  rounds: number;
  /** The speed-up over the peer that is aimed at. */
  target?: number;
  /** Runs the peer although there is no target. The other cases without one would take it many minutes. */
  compared?: boolean;
  outputBytes?: number;
}

const HEADER = 'schema_version: "1.0"\nworkflow:\n  id: bench\n  name: Bench\n  version: "1.0.0"\n';
const TEN_KB = 10_000;

function steps(count: number, run = (index: number): string => `echo ${index}`): string {
  const step = (index: number): string => `  - id: step-${index}\n    type: shell\n    run: "${run(index)}"\n`;
  return `${HEADER}steps:\n${Array.from({ length: count }, (_, index) => step(index)).join("")}`;
}

function fanOut(count: number, keys = 'run: "echo {{ item }}"'): string {
  const items = JSON.stringify(Array.from({ length: count }, (_, index) => index));
  return `${HEADER}steps:\n  - id: each\n    type: fan-out\n    items: ${items}\n    step: {id: one, type: shell, ${keys}}\n`;
}

const GATED = `${HEADER}inputs:
  verdict: {type: string, default: ""}
steps:
  - {id: review, type: gate, message: "Go on?", verdict_input: verdict}
  - {id: after, type: shell, run: echo done}
`;

export const CASES: Case[] = [
  { name: "run, one step", workflow: steps(1), verb: "run", rounds: 21, target: 3 },
  { name: "resume", workflow: GATED, verb: "resume", rounds: 21, target: 3 },
  { name: "status", workflow: GATED, verb: "status", rounds: 21, target: 3 },
  { name: "1,000 steps", workflow: steps(1000), verb: "run", rounds: 5, target: 2.5 },
  {
    name: "1,000 steps that pipe the last one's output to a program",
    workflow: steps(1000, (index) =>
      index ? `printf %s '{{ steps.step-${index - 1}.output.stdout }}' | tr 01 10` : "echo 0",
    ),
    verb: "run",
    rounds: 3,
    compared: true,
  },
  { name: "3,000 steps", workflow: steps(3000), verb: "run", rounds: 1, compared: true },
  {
    name: "1,000 steps printing 10 KB",
    workflow: steps(1000, () => `printf %0${TEN_KB}d 0`),
    verb: "run",
    rounds: 1,
    compared: true,
    outputBytes: 1000 * TEN_KB,
  },
  { name: "10,000 steps", workflow: steps(10_000), verb: "run", rounds: 1 },
  { name: "1,000-item fan-out", workflow: fanOut(1000), verb: "run", rounds: 1 },
  { name: "10,000-item fan-out", workflow: fanOut(10_000), verb: "run", rounds: 1 },
  {
    name: "10,000 items in `env`",
    workflow: fanOut(10_000, 'run: "echo $ITEM", env: {ITEM: "item {{ item }}"}'),
    verb: "run",
    rounds: 1,
  },
];
