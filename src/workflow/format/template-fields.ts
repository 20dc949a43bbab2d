import { findGlobFault, GLOB_ADVICE } from "../../glob-limits.js";
import { loneBlock, splitBlocks } from "../expressions/blocks.js";
import { ValueTemplate } from "../expressions/template.js";
import type { Script, Template } from "../scope.js";
import { ShellScript } from "../shell/script.js";
import type { Value } from "../value.js";
import { anything, convert, either, type Field, filled, flag, matching, oneOrMore, text } from "./fields.js";
import type { Site } from "./reading.js";

/** `deep`: strings inside a list or mapping are evaluated too. */
export function templateAt(value: Value, site: Site, deep = false): Template {
  const template = new ValueTemplate(value, site.reading.inputs, deep, site.reading.vars);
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

/** One glob or a list. What an expression gives is held to the limits when the step runs. */
export const globs = oneOrMore(
  convert(filled, (text, site) => {
    const fault = text.includes("{{") ? undefined : findGlobFault(text);
    return fault ? site.error(`${fault}. ${GLOB_ADVICE}`) : templateAt(text, site);
  }),
);

/** A value of one shape, or an expression that gives one. */
export function orExpression(field: Field<Value>): Field<Template> {
  return evaluated(either(field, matching(/\{\{/, "an expression")), "deep");
}

export const script = convert(text, (source, site): Script => {
  templateAt(source, site);
  return new ShellScript(source, site.reading.inputs, site.reading.vars);
});

export const condition = convert(either(text, flag), (value, site) => {
  const template = templateAt(value, site);
  if (site.reading.review) checkCondition(value, site);
  return template;
});

/** `through` is the named expression that the condition consists of, if `value` is its definition. */
function checkCondition(value: Value, site: Site, through?: string): void {
  if (typeof value !== "string" || /^(|\s*(true|false)\s*)$/i.test(value)) return;
  const pieces = splitBlocks(value.trim(), site.reading.vars);
  // After an error, a block may not parse and named expressions may form a cycle.
  const node = site.reading.findings.errors.length === 0 ? loneBlock(pieces)?.expression : undefined;
  if (node?.kind === "named") checkCondition(node.template.source, site, node.name);
  const subject = through === undefined ? "" : `is "vars.${through}", which `;
  const outside = pieces.filter((piece) => typeof piece === "string");
  if (outside.some((piece) => piece.includes("{{"))) site.error(`${subject}opens {{ and never closes it.`);
  else if (outside.length > 0 || pieces.length === 0) {
    const whole = value
      .replace(/\{\{|\}\}/g, " ")
      .replace(/\s+/g, " ")
      .trim();
    site.error(
      `${subject}has text outside {{ }}, so it would always be true. Put all of it in one block: "{{ ${whole} }}".`,
    );
  }
}
