import type { Step, StepTraits } from "../model.js";
import { renderValue } from "../render.js";
import { didYouMean } from "../suggest.js";
import type { Mapping, Value } from "../value.js";
import {
  anyMapping,
  anything,
  blankable,
  convert,
  either,
  type Field,
  flag,
  type Keys,
  listOf,
  mapOf,
  matching,
  type Others,
  optional,
  readKeys,
  required,
  type Schema,
  text,
  type Values,
} from "./fields.js";
import { readPromptFile } from "./prompt-file.js";
import type { Placed, Site, StepIndex } from "./reading.js";
import { condition } from "./template-fields.js";

const lane = either(
  convert(text, (id) => new Map([[id, undefined]])),
  mapOf(condition),
);

/** The loader takes the key out when it writes a shared step out, so one that is still here had no effect. */
const unused: Field<undefined> = {
  ...anything,
  schema: text.schema,
  read: (_, site) => {
    const type = String((site.container as Mapping).get("type") ?? DEFAULT_STEP_TYPE);
    if (site.reading.stepTypes.has(type)) site.warn('is ignored, because the file has no "shared".');
    return undefined;
  },
};

/** The type of a step that names none. */
export const DEFAULT_STEP_TYPE = "command";

export const COMMON_KEYS = {
  id: required(matching(/^[^:]+$/, 'text without ":"'), "A name that no other step has."),
  type: optional(text, "The kind of step. The default is command."),
  use: optional(unused, "An entry of shared: keys to take from it, or a list of steps to run."),
  override: optional(
    { ...anything, schema: mapOf(anyMapping).schema },
    "With use: by step id, keys to change in the steps that it brings.",
  ),
  name: blankable(convert(anything, renderValue), "A title for people."),
  continue_on_error: optional(flag, "Carry on when this step fails."),
  only_if: optional(condition, "Skip the step unless this holds."),
  lane: optional(
    lane,
    "The board's lane while the run is at this step; or lanes with conditions, of which the first that holds.",
  ),
  blocked_lane: optional(text, "The lane while this step is stopped for a person."),
};

/** For editors: whatever has `use` may get its required keys from there. */
export function requiredUnlessShared({ required = [], anyOf, ...shape }: Schema): Schema {
  return { ...shape, anyOf: [{ required, ...(anyOf && { anyOf }) }, { required: ["use"] }] };
}

/** How the steps of one type are written in a workflow file. */
export interface StepFormat {
  name: string;
  keys: Keys;
  traits: StepTraits;
  /** A text key that may be given as `<key>_file` instead. */
  fileKey?: string;
  read(source: Mapping, site: Site): Step | undefined;
}

/** The built-in step types, by name. */
export type StepFormats = ReadonlyMap<string, StepFormat>;

export interface StepFormatDefinition<K extends Keys, Own> {
  /** The `type` in a workflow file. */
  name: string;
  /** Reading, validation, suggestions and the editors' schema all follow from these. */
  keys: K;
  traits?: StepTraits;
  fileKey?: keyof K & string;
  otherKeys?: Others;
  /** Makes the step's own fields from its keys' values. Undefined after reporting an error on `site`. */
  build(values: Values<K>, site: Site): Own | undefined;
}

/** The fields that a step has beyond those of every step. */
export type OwnFields<S extends Step> = Omit<S, keyof Step>;

export function defineStepFormat<K extends Keys, Own extends object>(
  definition: StepFormatDefinition<K, Own>,
): StepFormat {
  const { name: type, traits = {}, fileKey, otherKeys = "ignored", build } = definition;
  const keys = { ...COMMON_KEYS, ...definition.keys };
  const read = (source: Mapping, site: Site): Step | undefined => {
    if (fileKey && site.reading.review) readPromptFile(source as Map<string, Value>, fileKey, site.reading.findings);
    const values = readKeys(keys, source, site, otherKeys);
    const own = values && build(values as Values<K>, site);
    if (!own) return undefined;
    const common = values as Values<typeof COMMON_KEYS>;
    const { id, name, continue_on_error = false, only_if: onlyIf, lane, blocked_lane: blockedLane } = common;
    return { ...own, id, type, traits, name, continueOnError: continue_on_error, onlyIf, lane, blockedLane };
  };
  return { name: type, keys, traits, fileKey, read };
}

export const step: Field<Step> = {
  ...anyMapping,
  expects: 'a step (a mapping with an "id")',
  schema: () => ({ $ref: "#/definitions/step" }),
  read: (value, { reading }) => reading.readStep(value as Mapping, reading),
};

export const steps = listOf(step, "a list of steps");

/** The id of another step. `fault` says what is wrong with naming that one from here. */
export function stepReference(fault: (named: Placed, from: Placed) => string | undefined): Field<string> {
  return convert(text, (id, site) => {
    site.reading.review?.later((from, index) => {
      const named = index.find(id, from);
      const wrong = named ? fault(named, from) : absent(id, index);
      if (wrong) site.error(`names "${id}", ${wrong}`);
    });
    return id;
  });
}

function absent(id: string, index: StepIndex): string {
  if (index.has(id)) return "which is inside another fan-out's template. Name that fan-out instead.";
  return `but there is no such step.${didYouMean(id, index.ids())}`;
}

export function unlessEarlier(named: Placed, from: Placed): string | undefined {
  return named.order < from.order ? undefined : "which does not come before this step. Name an earlier one.";
}
