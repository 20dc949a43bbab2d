import { referencesOf } from "../expressions/evaluate.js";
import { ValueTemplate } from "../expressions/template.js";
import { type Mapping, sizeOf } from "../value.js";
import { anyMapping, convert, tolerant } from "./fields.js";
import type { Site } from "./reading.js";

const MAX_DEPTH = 8;
const MAX_EXPANDED_BYTES = 256 * 1024;

/** Nothing in them is checked until a step reads them, because a Spec Kit file may keep anything under this key. */
export const vars = tolerant(
  convert(anyMapping, (source, site) => {
    const { reading } = site;
    for (const [name, value] of source)
      reading.vars.set(name, new ValueTemplate(value, reading.inputs, true, reading.vars));
    reading.review?.declareVars(new VarsCheck(source, site));
    return source;
  }),
);

/** What a named expression comes to once those that it reads are written out. */
interface Extent {
  bytes: number;
  depth: number;
}

const REFUSED: Extent = { bytes: 0, depth: 0 };

/** Checks each named expression once, when it is first read. */
export class VarsCheck {
  private readonly extents = new Map<string, Extent>();
  private readonly open: string[] = [];

  constructor(
    private readonly source: Mapping,
    private readonly site: Site,
  ) {}

  check(name: string): Extent {
    const site = this.site.inside(this.source, name);
    if (this.open.includes(name)) {
      const cycle = [...this.open.slice(this.open.indexOf(name)), name].join(" → ");
      return site.error(`is defined by itself: ${cycle}. Remove one of these uses.`) ?? REFUSED;
    }
    const extent = this.extents.get(name) ?? this.measure(name, site);
    this.extents.set(name, extent);
    return extent;
  }

  private measure(name: string, site: Site): Extent {
    const tooDeep = (): Extent =>
      site.error(`is in a chain of more than ${MAX_DEPTH} named expressions. Write some of them out.`) ?? REFUSED;
    if (this.open.length >= MAX_DEPTH) return tooDeep();
    const template = site.reading.vars.get(name) as ValueTemplate;
    const extent = { bytes: sizeOf(template.source), depth: 1 };
    this.open.push(name);
    for (const block of template.blocks()) {
      if (!site.reading.review?.block(block, site)) continue;
      for (const reference of referencesOf(block.expression)) {
        const inner = reference.root === "vars" ? this.extents.get(reference.name ?? "") : undefined;
        extent.bytes += inner?.bytes ?? 0;
        extent.depth = Math.max(extent.depth, (inner?.depth ?? 0) + 1);
      }
    }
    this.open.pop();
    if (extent.depth > MAX_DEPTH) return tooDeep();
    if (extent.bytes <= MAX_EXPANDED_BYTES) return extent;
    const limit = `${MAX_EXPANDED_BYTES / 1024} KiB`;
    return (
      site.error(`is over the limit of ${limit}, with the named expressions that it reads written out.`) ?? REFUSED
    );
  }
}
