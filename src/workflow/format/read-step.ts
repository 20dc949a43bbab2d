import type { CustomStep, Step } from "../model.js";
import type { Mapping } from "../value.js";
import { readField, text } from "./fields.js";
import { type Reading, Site } from "./reading.js";
import { DEFAULT_STEP_TYPE, defineStepFormat, type OwnFields, type StepFormat } from "./step-format.js";
import { templateAt } from "./template-fields.js";

export function readStep(source: Mapping, reading: Reading): Step | undefined {
  return reading.review ? reading.review.step(source, () => readByType(source, reading)) : readByType(source, reading);
}

function readByType(source: Mapping, reading: Reading): Step | undefined {
  const id = source.get("id");
  const site = new Site(reading, source, undefined, typeof id === "string" && id ? `Step "${id}"` : "A step");
  const type = source.has("type") ? readField(text, source.get("type") ?? null, site.at("type")) : DEFAULT_STEP_TYPE;
  if (type === undefined) return undefined;
  const format = reading.stepTypes.get(type) ?? findCustomFormat(type, source, site);
  return format?.read(source, site);
}

function findCustomFormat(name: string, source: Mapping, site: Site): StepFormat | undefined {
  const found = site.reading.customStep(name);
  if ("fault" in found) return site.at("type").error(`is "${name}", ${found.fault}`);
  return defineStepFormat({
    name,
    keys: {},
    otherKeys: "kept",
    build: (): OwnFields<CustomStep> => ({ entry: found.entry, config: templateAt(source, site, true) }),
  });
}
