import type { Data, StepContext } from "./custom-types.js";

/** What the runner reads on stdin. */
export interface RunnerRequest {
  /** File URLs. */
  entry: string;
  /** The package's TypeScript files as JavaScript, by file URL. */
  stripped: Record<string, string>;
  config: Data;
  context: StepContext;
}

/** Comes before the result on stdout, which the step itself may print to as well. */
export const RESULT_MARK = "\n\u001etowpath-result:";

/** Module hooks that serve the stripped files, also to imports that name them with `.js`. */
const HOOKS = `
let stripped;
export function initialize(data) { stripped = data; }
export function resolve(specifier, context, next) {
  if (!specifier.startsWith(".") || !context.parentURL?.startsWith("file:")) return next(specifier, context);
  const url = new URL(specifier, context.parentURL).href.replace(/js$/, "ts");
  return url in stripped ? { url, shortCircuit: true } : next(specifier, context);
}
export function load(url, context, next) {
  return url in stripped ? { format: "module", source: stripped[url], shortCircuit: true } : next(url, context);
}`;

/** The program that Node runs in the box. It is text because no file of ours is visible there. */
export const RUNNER = `
import { register } from "node:module";
import { json } from "node:stream/consumers";
const { entry, stripped, config, context } = await json(process.stdin);
if (Object.keys(stripped).length > 0) {
  register(${JSON.stringify(`data:text/javascript,${encodeURIComponent(HOOKS)}`)}, { data: stripped });
}
let result;
try {
  const { default: step } = await import(entry);
  if (typeof step !== "function") throw new Error("The package's default export is not a function.");
  result = JSON.stringify((await step(config, context)) ?? {});
} catch (error) {
  console.error(error);
  result = JSON.stringify({ error: String(error?.message ?? error) });
}
process.stdout.write(${JSON.stringify(RESULT_MARK)} + result + "\\n", () => process.exit());
`;
