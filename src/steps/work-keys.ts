import { ISOLATE_ADVICE } from "../workflow/calls.js";
import { convert, flag, optional, plain, type Values } from "../workflow/format/fields.js";
import { findSharingFanOut, type Site } from "../workflow/format/reading.js";
import type { OwnFields } from "../workflow/format/step-format.js";
import { globs } from "../workflow/format/template-fields.js";
import type { Covers, WorkBase } from "../workflow/model.js";
import type { Template } from "../workflow/scope.js";
import type { Value } from "../workflow/value.js";

const seconds = convert(
  plain<Value>("a positive number of seconds", { type: "number", exclusiveMinimum: 0 }, (value) => {
    return (typeof value === "bigint" || typeof value === "number") && value > 0 && Number.isFinite(Number(value));
  }),
  Number,
);

export const covers = convert(globs, (list, site): Covers<Template> | undefined => {
  if (list.length === 0) return site.error('is empty. Give "diff" or some globs, or leave the key out.');
  return list.length === 1 && list[0]?.source === "diff" ? "diff" : list;
});

const ownPaths = convert(globs, (list, site) => {
  site.reading.review?.later((step) => {
    const sharing = findSharingFanOut(step);
    if (sharing)
      site.error(`cannot be checked while the items of "${sharing.id}" run at once in one folder. ${ISOLATE_ADVICE}`);
  });
  return list;
});

/** The keys of every step that runs a program in the project. */
export const WORK_KEYS = {
  timeout: optional(seconds, "Seconds before the step is ended."),
  produces: optional(globs, "Globs that must each match a file which the step wrote."),
  paths: optional(ownPaths, "Globs of the only files that the step may change. A leading ! excludes."),
  read_only: optional(flag, "The step may change no file."),
  commit: optional(flag, "False: on GitHub, what the step leaves behind is dropped."),
  covers: optional(covers, "What the step's verdict holds for: diff, or globs."),
};

export function buildWorkFields(
  { timeout, produces = [], paths, read_only = false, commit = true, covers }: Values<typeof WORK_KEYS>,
  site: Site,
): OwnFields<WorkBase> {
  if (read_only && produces.length > 0) site.at("produces").lint('cannot be met by a step that is "read_only".');
  return { timeout, produces, paths, readOnly: read_only, commit, covers };
}
