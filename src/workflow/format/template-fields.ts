import { splitBlocks } from "../expressions/blocks.js";
import { ValueTemplate } from "../expressions/template.js";
import type { Script, Template } from "../scope.js";
import { ShellScript } from "../shell/script.js";
import type { Value } from "../value.js";
import { anything, convert, either, type Field, flag, matching, text } from "./fields.js";
import type { Site } from "./reading.js";

/** `deep`: strings inside a list or mapping are evaluated too. */
export function templateAt(value: Value, site: Site, deep = false): Template {
  const template = new ValueTemplate(value, site.reading.inputs, deep);
  const { review } = site.reading;
  if (review) for (const block of template.blocks()) review.block(block, site);
  return template;
}

export function evaluated(field: Field<Value>, depth: "shallow" | "deep" = "shallow"): Field<Template> {
  return convert(field, (value, site) => templateAt(value, site, depth === "deep"));
}

export const template = evaluated(text);
export const anyTemplate = evaluated(anything);
export const deepTemplate = evaluated(anything, "deep");

/** A value of one shape, or an expression that gives one. */
export function orExpression(field: Field<Value>): Field<Template> {
  return evaluated(either(field, matching(/\{\{/, "an expression")), "deep");
}

export const script = convert(text, (source, site): Script => {
  templateAt(source, site);
  return new ShellScript(source, site.reading.inputs);
});

export const condition = convert(either(text, flag), (value, site) => {
  if (site.reading.review && typeof value === "string" && !/^(|\s*(true|false)\s*)$/i.test(value)) {
    const pieces = splitBlocks(value.trim());
    const outside = pieces.filter((piece) => typeof piece === "string");
    if (outside.some((piece) => piece.includes("{{"))) site.error("opens {{ and never closes it.");
    else if (outside.length > 0 || pieces.length === 0) {
      const whole = value
        .replace(/\{\{|\}\}/g, " ")
        .replace(/\s+/g, " ")
        .trim();
      site.error(`has text outside {{ }}, so it would always be true. Put all of it in one block: "{{ ${whole} }}".`);
    }
  }
  return templateAt(value, site);
});
