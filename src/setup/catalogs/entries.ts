import { createHash } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import * as z from "zod";
import { ProblemError, problemOf } from "../../problem.js";
import { readIfPresent, replaceFile } from "../../runtime/journal/folder-files.js";
import { download } from "./download.js";
import type { CatalogContext, Kind } from "./kinds.js";
import { ownPath } from "./package.js";
import { activeSources, type Source } from "./sources.js";

const MAX_CATALOG_BYTES = 8 * 2 ** 20;
const CACHE_FOLDER = ".specify/workflows/.cache";
const CACHE_MS = 60 * 60 * 1000;

const words = z.union([z.string(), z.number().transform(String)]).catch("");
const Release = z.object({ url: z.string().optional(), sha256: z.string().optional() });
const Listing = Release.extend({
  id: z.string(),
  name: words,
  description: words,
  author: words,
  version: words,
  tags: z.array(words).catch([]),
  releases: z.record(z.string(), Release).optional(),
  step_yml_url: z.string().optional(),
  init_url: z.string().optional(),
  extra_files: z.record(z.string(), z.string()).optional(),
});

export type Listing = z.infer<typeof Listing>;
export type CatalogEntry = Listing & { source: Source };

export interface Lookup {
  warn(text: string): void;
  /** Ignore what was cached in the last hour. */
  fresh?: boolean;
}

/** Every catalog's entries by id. Where several list an id, the best catalog's entry stands. */
export async function catalogEntries(
  kind: Kind,
  site: CatalogContext,
  lookup: Lookup,
): Promise<Map<string, CatalogEntry>> {
  const sources = activeSources(kind, site);
  const results = await Promise.allSettled(sources.map((source) => catalogText(source, site, lookup)));
  const entries = new Map<string, CatalogEntry>();
  for (const [index, result] of results.entries()) {
    const source = sources[index] as Source;
    if (result.status === "rejected") {
      if (results.every(({ status }) => status === "rejected")) throw result.reason;
      lookup.warn(`Catalog "${source.name}" was left out. ${problemOf(result.reason).message}`);
      continue;
    }
    for (const listing of listingsIn(kind, result.value)) {
      if (!entries.has(listing.id)) entries.set(listing.id, { ...listing, source });
    }
  }
  return entries;
}

/** A catalog lists its entries by id, or in a list. One that is malformed does not spoil the others. */
export function listingsIn(kind: Kind, text: string): Listing[] {
  const listed: unknown = JSON.parse(text)[kind.key] ?? {};
  const raw = Array.isArray(listed)
    ? listed
    : Object.entries(listed as object).map(([id, entry]) => ({ ...entry, id }));
  return raw.flatMap((entry) => Listing.safeParse(entry).data ?? []);
}

async function catalogText({ url, name }: Source, { root }: CatalogContext, { warn, fresh }: Lookup): Promise<string> {
  const file = ownPath(
    root,
    `${CACHE_FOLDER}/towpath-${createHash("sha256").update(url).digest("hex").slice(0, 16)}.json`,
  );
  const cached = asCatalog(readIfPresent(file));
  if (cached && !fresh && Date.now() - statSync(file).mtimeMs < CACHE_MS) return cached;
  try {
    const text = asCatalog(new TextDecoder().decode(await download(url, MAX_CATALOG_BYTES)));
    if (!text) {
      throw new ProblemError({
        code: "catalog.invalid",
        message: `${url} is not a JSON catalog.`,
        next: "Check the address: it must give the raw file.",
      });
    }
    if (existsSync(`${root}/.specify`)) {
      replaceFile(file, text);
      replaceFile(ownPath(root, `${CACHE_FOLDER}/.gitignore`), "*\n");
    }
    return text;
  } catch (error) {
    if (!cached) throw error;
    warn(`Using an earlier copy of catalog "${name}". ${problemOf(error).message}`);
    return cached;
  }
}

function asCatalog(text = ""): string | undefined {
  try {
    return JSON.parse(text)?.constructor === Object ? text : undefined;
  } catch {
    return undefined;
  }
}

export function matches(listing: Listing, query = "", { tag, author }: { tag?: string; author?: string }): boolean {
  const same = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();
  const { id, name, description, tags } = listing;
  return (
    [id, name, description, ...tags].join(" ").toLowerCase().includes(query.toLowerCase()) &&
    (tag === undefined || tags.some((own) => same(own, tag))) &&
    (author === undefined || same(listing.author, author))
  );
}
