import { isControlStep, isStepOfType, type Step, type Workflow } from "../workflow/model.js";
import { renderValue } from "../workflow/render.js";

/** An arrow that still needs its end. */
interface Exit {
  from: string;
  label?: string;
}

/** The workflow as a Mermaid flowchart. */
export function mermaid(workflow: Workflow): string {
  const lines = ["flowchart TD"];
  let count = 0;
  const join = (exits: Exit[], to: string): void => {
    for (const { from, label } of exits)
      lines.push(`  ${from} -->${label === undefined ? "" : `|${quoted(label)}|`} ${to}`);
  };
  const node = (exits: Exit[], [open, close]: readonly [string, string], ...text: string[]): string => {
    const id = `n${count++}`;
    lines.push(`  ${id}${open}${quoted(...text)}${close}`);
    join(exits, id);
    return id;
  };
  const sequence = (steps: readonly Step[], exits: Exit[]): Exit[] =>
    steps.reduce((open, step) => draw(step, open), exits);

  const draw = (step: Step, exits: Exit[]): Exit[] => {
    const from = node(exits, SHAPES[step.type] ?? ["[", "]"], step.name ?? step.id, detailOf(step));
    const branch = (label: string, steps: readonly Step[]): Exit[] => sequence(steps, [{ from, label }]);
    if (!isControlStep(step)) return [{ from }];
    switch (step.type) {
      case "if":
        return [...branch("yes", step.whenTrue), ...branch("no", step.whenFalse)];
      case "switch":
        return [...[...step.cases].flatMap(([key, steps]) => branch(key, steps)), ...branch("default", step.otherwise)];
      case "while":
      case "do-while":
        join(branch(`up to ${step.maxIterations} rounds`, step.steps), from);
        return [{ from, label: "done" }];
      case "fan-out":
        return branch("each item", [step.step]);
      case "sub-workflow":
        return sequence(step.steps, [{ from }]);
      case "workflow":
        return [{ from }];
    }
  };

  const start = node([], ["([", "])"], workflow.name);
  node(sequence(workflow.steps, [{ from: start }]), ["([", "])"], "end");
  return lines.join("\n");
}

const SHAPES: Partial<Record<Step["type"], readonly [string, string]>> = {
  gate: ["{{", "}}"],
  if: ["{", "}"],
  switch: ["{", "}"],
  while: ["{", "}"],
  "do-while": ["{", "}"],
  "fan-out": ["[/", "\\]"],
  "fan-in": ["[\\", "/]"],
  workflow: ["[[", "]]"],
  "sub-workflow": ["[[", "]]"],
};

export function detailOf(step: Step): string {
  if (isStepOfType(step, "command")) return renderValue(step.command.source);
  return isStepOfType(step, "workflow") ? `workflow ${renderValue(step.workflow.source)}` : step.type;
}

/** Mermaid reads `#35;` as the character with that code, which keeps any text from being taken as syntax or HTML. */
function quoted(...lines: string[]): string {
  const escaped = lines.map((line) => line.replace(/["#&<>`%\n]/g, (character) => `#${character.charCodeAt(0)};`));
  return `"${escaped.join("<br>") || " "}"`;
}
