import { homedir } from "node:os";
import { join } from "node:path";
import { type Document, isSeq, parseDocument } from "yaml";
import * as z from "zod";
import { ProblemError } from "../../problem.js";
import { readIfPresent, replaceFile } from "../../runtime/journal/folder-files.js";
import { safeUrl } from "./download.js";
import type { CatalogContext, Kind } from "./kinds.js";
import { ownPath } from "./package.js";

export interface Source {
  name: string;
  url: string;
  priority: number;
  installAllowed: boolean;
  /** Its place in the project's own list, if it is from there. */
  index?: number;
}

const SourcesFile = z
  .object({
    catalogs: z
      .array(
        z.object({
          name: z.coerce.string().optional(),
          url: z.string().trim(),
          priority: z.union([z.number(), z.string()]).pipe(z.coerce.number<string | number>().int()).optional(),
          install_allowed: z.unknown().optional(),
        }),
      )
      .nullish(),
  })
  .nullish();

/** The catalogs in force, best first. The first of these that names any supplies them all: variable, project, home. */
export function activeSources(kind: Kind, { root, env }: CatalogContext): Source[] {
  const override = env[kind.variable]?.trim();
  if (override) return [{ name: "env-override", url: safeUrl(override).href, priority: 1, installAllowed: true }];
  const own = readSources(join(root, kind.sourcesFile)).sources.map((source, index) => ({ ...source, index }));
  const sources = own.length > 0 ? own : readSources(join(homedir(), kind.sourcesFile)).sources;
  for (const { url } of sources) safeUrl(url);
  if (sources.length > 0) return sources.sort((a, b) => a.priority - b.priority);
  return [
    { name: "default", url: `${kind.defaultCatalog}.json`, priority: 1, installAllowed: true },
    { name: "community", url: `${kind.defaultCatalog}.community.json`, priority: 2, installAllowed: false },
  ];
}

export function addSource(kind: Kind, { root }: CatalogContext, url: string, name?: string): string {
  safeUrl(url);
  const file = ownPath(root, kind.sourcesFile);
  const { document, sources } = readSources(file);
  if (sources.some((source) => source.url === url)) {
    throw new ProblemError({
      code: "catalog.known",
      message: `${url} is already a catalog of this project.`,
      next: "Nothing needs doing.",
    });
  }
  const priority = Math.max(0, ...sources.map((source) => source.priority)) + 1;
  const entry = { name: name ?? `catalog-${sources.length + 1}`, url, priority, install_allowed: true };
  const list = document.get("catalogs");
  if (isSeq(list)) list.add(document.createNode(entry));
  else document.set("catalogs", [entry]);
  replaceFile(file, document.toString());
  return entry.name;
}

/** `which` is an index, a name or a URL. */
export function removeSource(kind: Kind, { root }: CatalogContext, which: string): string {
  const file = ownPath(root, kind.sourcesFile);
  const { document, sources } = readSources(file);
  const index = sources.findIndex(({ name, url }, at) => [String(at), name, url].includes(which));
  const source = sources[index];
  if (!source) {
    const message = `${kind.sourcesFile} has no catalog "${which}".`;
    throw new ProblemError({ code: "catalog.unknown", message, next: `\`${kind.command} catalog list\` shows them.` });
  }
  document.deleteIn(["catalogs", index]);
  replaceFile(file, document.toString());
  return source.name;
}

function readSources(file: string): { document: Document; sources: Source[] } {
  const document = parseDocument(readIfPresent(file) ?? "");
  const parsed = SourcesFile.safeParse(document.toJS());
  if (document.errors.length > 0 || !parsed.success) {
    throw new ProblemError({
      code: "catalog.bad-list",
      message: `${file} is not a valid list of catalogs.`,
      next: "Each entry under `catalogs` takes a `url`, and may have `name`, `priority` and `install_allowed`.",
      detail: document.errors[0]?.message ?? (parsed.error && z.prettifyError(parsed.error)),
    });
  }
  const sources = (parsed.data?.catalogs ?? []).map(({ name, url, priority, install_allowed }, index) => ({
    name: name ?? `catalog-${index + 1}`,
    url,
    priority: priority ?? index + 1,
    installAllowed: /^(true|yes|on|1)$/i.test(String(install_allowed).trim()),
  }));
  return { document, sources };
}
