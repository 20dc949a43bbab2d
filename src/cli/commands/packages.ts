import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ProblemError, problemOf } from "../../problem.js";
import { isUrl } from "../../setup/catalogs/download.js";
import { type CatalogEntry, catalogEntries, listingsIn, matches } from "../../setup/catalogs/entries.js";
import { packageAt } from "../../setup/catalogs/fetch-package.js";
import type { Kind } from "../../setup/catalogs/kinds.js";
import { ownPath, Package } from "../../setup/catalogs/package.js";
import { Registry } from "../../setup/catalogs/registry.js";
import { activeSources, addSource, removeSource } from "../../setup/catalogs/sources.js";
import type { CliContext } from "../context.js";
import { FOLDER_NAME, fromCatalog, install, notListed, type Offer } from "../install.js";
import { oneLine, say, sayJson, table, warn } from "../terminal.js";

interface AddOptions {
  from?: string;
  version?: string;
  dev?: boolean;
  yes?: boolean;
}

type Handler = (cli: CliContext, ...args: never[]) => unknown;

/** The commands that are the same for workflows and for step types. */
export function packageCommands(
  kind: Kind,
): Record<"search" | "add" | "remove" | `${"add" | "remove"}Catalog` | "listCatalogs", Handler> {
  return {
    search: (cli, text: string | undefined, filters: object) => search(kind, cli, text, filters),
    add: async (cli, source: string, options: AddOptions) =>
      (await install(kind, cli, await offerOf(kind, cli, source, options), options.yes)) ? 0 : 1,
    remove: (cli, id: string) => remove(kind, cli, id),
    listCatalogs: (cli) => listCatalogs(kind, cli),
    addCatalog: (cli, url: string, { name }: { name?: string }) =>
      say(
        `Added the catalog "${addSource(kind, cli, url, name)}". Only the catalogs in ${kind.sourcesFile} are used now.`,
      ),
    removeCatalog: (cli, which: string) => say(`Removed the catalog "${removeSource(kind, cli, which)}".`),
  };
}

function builtIn(kind: Kind, { catalogFolder }: CliContext): CatalogEntry[] {
  const source = { name: "built in", url: catalogFolder, priority: 0, installAllowed: true };
  return listingsIn(kind, readFileSync(join(catalogFolder, "catalog.json"), "utf8")).map((listing) => ({
    ...listing,
    source,
  }));
}

async function search(
  kind: Kind,
  cli: CliContext,
  text: string | undefined,
  options: { tag?: string; author?: string; json?: boolean },
): Promise<void> {
  const own = builtIn(kind, cli);
  const listed = await catalogEntries(kind, cli, { warn }).catch((error): Map<string, CatalogEntry> => {
    if (own.length === 0) throw error;
    warn(`Only the built-in workflows were searched. ${problemOf(error).message}`);
    return new Map();
  });
  const found = [...own, ...listed.values()].filter((entry) => matches(entry, text, options));
  const rows = found.map(({ id, version, source, description }) => {
    return [id, version, source.name + (source.installAllowed ? "" : " (discovery only)"), oneLine(description)];
  });
  if (!options.json) say(rows.length > 0 ? table(rows) : `No ${kind.noun} matches.`);
  else
    sayJson({
      [kind.key]: found.map(({ source, ...entry }) => ({
        ...entry,
        catalog: source.name,
        install_allowed: source.installAllowed,
      })),
    });
}

async function offerOf(
  kind: Kind,
  cli: CliContext,
  source: string,
  { from, version, dev }: AddOptions,
): Promise<Offer> {
  const location = from ?? (dev || /\/|^\.|\.(ya?ml|zip|tgz|gz)$/i.test(source) ? source : undefined);
  if (location !== undefined) {
    const origin = { source: location };
    return { found: await packageAt(kind, location), downloaded: isUrl(location), origin, id: from && source, version };
  }
  if (version === undefined && builtIn(kind, cli).some(({ id }) => id === source)) {
    return {
      found: Package.fromFolder(join(cli.catalogFolder, source)),
      downloaded: false,
      origin: { source: "bundled" },
    };
  }
  const entries = await catalogEntries(kind, cli, { warn });
  const entry = entries.get(source);
  if (entry) return fromCatalog(kind, entry, version);
  if (existsSync(join(source, kind.manifest))) return offerOf(kind, cli, source, { version, dev: true });
  throw notListed(kind, source, entries.keys());
}

function remove(kind: Kind, { root }: CliContext, id: string): void {
  const registry = new Registry(kind, root);
  const folder = `${kind.folder}/${id}`;
  const present = FOLDER_NAME.test(id) && existsSync(join(root, folder, kind.manifest));
  if (!present && !registry.entries.has(id)) {
    const message = `The ${kind.noun} "${id}" is not installed in this project.`;
    throw new ProblemError({ code: "package.not-installed", message, next: `\`${kind.command} list\` shows what is.` });
  }
  if (present) rmSync(ownPath(root, folder), { recursive: true });
  registry.delete(id);
  say(`Removed ${id}.`);
}

function listCatalogs(kind: Kind, cli: CliContext): void {
  const rows = activeSources(kind, cli).map(({ index, name, priority, installAllowed, url }) => {
    return [
      String(index ?? "-"),
      name,
      `priority ${priority}`,
      installAllowed ? "install allowed" : "discovery only",
      url,
    ];
  });
  say(table(rows));
}
