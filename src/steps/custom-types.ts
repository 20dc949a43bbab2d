/** The types for authors of custom steps: `import type { Step } from "towpath/step"`. */

export type Data = null | boolean | number | string | Data[] | { [key: string]: Data };

export interface StepContext {
  runId: string;
  stepId: string;
  /** The files to work on, which is also the working folder. */
  projectRoot: string;
  /** The folder of the workflow file. */
  workflowDir: string;
  inputs: Record<string, Data>;
  /** The present item inside a fan-out, else null. */
  item: Data;
}

export interface StepResult {
  /** Default: `failed` when there is an `error`, else `completed`. */
  status?: "completed" | "skipped" | "failed";
  /** What later steps read as `steps.<id>.output`. */
  output?: Record<string, Data>;
  error?: string;
}

/**
 * A package's default export. `config` is the step's mapping from the workflow file, with every `{{ }}` evaluated.
 * Throwing fails the step.
 */
export type Step<Config = Record<string, Data>> = (
  config: Config,
  context: StepContext,
) => StepResult | undefined | Promise<StepResult | undefined>;
