import fc from "fast-check";

/** Conditions and commands read the step before them (`@`), so a lost or misplaced result changes what follows. */
const condition = fc.constantFrom("{{ @.n > 1 }}", "{{ @.n != 2 }}", "{{ true }}", "{{ false }}");

const { steps } = fc.letrec<any>((tie) => ({
  steps: fc.array(tie("step"), { minLength: 1, maxLength: 3 }),
  step: fc.oneof(
    { maxDepth: 3, depthSize: "large" },
    fc.constantFrom(
      { type: "shell", run: 'work "{{ @.n }}" "{{ item }}"' },
      { type: "shell", run: 'large "{{ @.n }}"' },
      { type: "shell", run: "fail", continue_on_error: true },
      { type: "gate", message: "Go on?" },
    ),
    fc.constantFrom(
      { type: "workflow", workflow: "callee", input: { text: "n={{ @.n }}" } },
      { type: "workflow", workflow: "failing", continue_on_error: true },
      { type: "shell", run: 'work "{{ @ }}"' },
    ),
    // biome-ignore lint/suspicious/noThenProperty: the format's own key
    fc.record({ type: fc.constant("if"), condition, then: tie("steps"), else: tie("steps") }),
    fc.record({
      type: fc.constant("switch"),
      expression: fc.constant("{{ @.n }}"),
      cases: fc.record({ 1: tie("steps") }),
      default: tie("steps"),
    }),
    fc.record({
      type: fc.constantFrom("while", "do-while"),
      condition,
      max_iterations: fc.integer({ min: 1, max: 3 }),
      steps: tie("steps"),
    }),
    fc.record({
      type: fc.constant("fan-out"),
      items: fc.array(fc.nat(9), { maxLength: 3 }),
      max_concurrency: fc.constantFrom(1, 1, 2),
      step: tie("step"),
    }),
  ),
}));

export const stepLists = steps.map((list) => {
  let count = 0;
  const named = (step) => {
    const own = { id: `s${++count}` };
    const read = `steps.s${Math.max(1, count - 1)}.output`;
    for (const [key, value] of Object.entries<any>(step)) {
      if (["then", "else", "steps", "default"].includes(key)) own[key] = value.map(named);
      else if (key === "cases") own[key] = { 1: value[1].map(named) };
      else if (key === "step") own[key] = named(value);
      else own[key] = JSON.parse(JSON.stringify(value).replaceAll("@", read));
    }
    return own;
  };
  return list.map(named);
});

export const CALLEES = {
  callee: {
    inputs: { text: { type: "string" } },
    outputs: { n: { value: "{{ steps.second.output.n }}" } },
    steps: [
      { id: "first", type: "shell", run: 'work "{{ inputs.text }}"' },
      { id: "check", type: "gate", message: "Go on?" },
      { id: "second", type: "shell", run: 'work "{{ steps.first.output.n }}"' },
    ],
  },
  failing: { steps: [{ id: "boom", type: "shell", run: "fail" }] },
};
