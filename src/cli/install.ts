import { existsSync } from "node:fs";
import { join } from "node:path";
import semver from "semver";
import { STEP_TYPES } from "../methods/step-registry.js";
import { ProblemError } from "../problem.js";
import type { CatalogEntry } from "../setup/catalogs/entries.js";
import { packageOf } from "../setup/catalogs/fetch-package.js";
import type { Kind } from "../setup/catalogs/kinds.js";
import { badPackage, type Package } from "../setup/catalogs/package.js";
import { type InstalledPackage, Registry } from "../setup/catalogs/registry.js";
import { readStepPackage } from "../workflow/custom-steps.js";
import { loadBundle } from "../workflow/load.js";
import { RESERVED_IDS } from "../workflow/registry.js";
import { requirementsOf } from "../workflow/requirements.js";
import { didYouMean } from "../workflow/suggest.js";
import { canAsk, confirm } from "./ask.js";
import type { CliContext } from "./context.js";
import { codeIn } from "./review.js";
import { accepted, whereOf } from "./target.js";
import { indent, say } from "./terminal.js";

/** A package that has been fetched, and what it was promised to be. */
export interface Offer {
  found: Package;
  downloaded: boolean;
  /** For the registry. */
  origin: InstalledPackage;
  id?: string;
  version?: string;
}

interface Contents {
  id: string;
  about: { name: string; version?: string; description?: string };
  notes: string[];
  code: string[];
}

export const FOLDER_NAME = /^[a-z\d][\w.-]*$/i;

export async function fromCatalog(kind: Kind, entry: CatalogEntry, version = entry.version): Promise<Offer> {
  const origin = { source: "catalog", catalog_name: entry.source.name };
  return { found: await packageOf(kind, entry, version), downloaded: true, origin, id: entry.id, version };
}

export function notListed(kind: Kind, id: string, known: Iterable<string>): ProblemError {
  const message = `No catalog lists a ${kind.noun} "${id}".${didYouMean(id, known)}`;
  return new ProblemError({ code: "catalog.not-listed", message, next: `Try \`${kind.command} search\`.` });
}

/** Checks a package, shows its code, asks, and installs it. False when the person says no. */
export async function install(kind: Kind, cli: CliContext, offer: Offer, yes = false): Promise<boolean> {
  const { found } = offer;
  if (!found.files.has(kind.manifest)) throw badPackage(`The package has no ${kind.manifest}.`);
  const { id, about, notes, code } = kind.noun === "workflow" ? workflowIn(found, cli) : stepIn(found);
  const version = about.version ?? offer.version;
  const [held, promised] = [version, offer.version].map((text) => semver.coerce(text)?.version);
  if ((offer.id ?? id) !== id) throw badPackage(`The package holds "${id}", not "${offer.id}".`);
  if (promised && promised !== held) throw badPackage(`The package holds version ${version}, not ${offer.version}.`);
  const folder = `${kind.folder}/${id}`;
  const replaces = existsSync(join(cli.root, folder));
  // Read before asking, so that a damaged registry refuses the command while nothing has changed.
  const wasFrom = new Registry(kind, cli.root).entries.get(id)?.source;

  const others = [...found.files.keys()].filter((path) => path !== kind.manifest);
  say([`${about.name} (${id}) ${version ?? ""}`.trim(), ...notes, ...code].join("\n"));
  if (others.length > 0) say(`It also brings ${others.join(", ")}`);
  const question = replaces ? `Replace all that is in ${folder}?` : `Install it in ${folder}?`;
  if (!yes && canAsk() && !(await confirm(question))) return false;
  const handWritten = replaces && wasFrom === undefined;
  if (!yes && !canAsk() && (handWritten || (offer.downloaded && code.length > 0))) {
    const reason = handWritten ? `${folder} holds files of your own` : "It runs the code above as you";
    const message = `${reason}, and there is no terminal to ask on. Nothing was installed.`;
    throw new ProblemError({ code: "package.unconfirmed", message, next: "Give the command again with --yes." });
  }
  found.install(cli.root, folder);
  new Registry(kind, cli.root).set(id, { ...about, version, ...offer.origin });
  say(`Installed ${[id, version].filter(Boolean).join(" ")} in ${folder}.`);
  return true;
}

function workflowIn(found: Package, cli: CliContext): Contents {
  const files = found.under("");
  const target = { text: files.read("workflow.yml") ?? "", file: "workflow.yml", dir: ".", files };
  const workflow = accepted(loadBundle(target, whereOf(cli), STEP_TYPES)).bundle.root;
  const { id, name, version, description } = workflow;
  if (RESERVED_IDS.includes(id)) throw badPackage(`"${id}" cannot be a workflow's id, since a folder has that name.`);
  return { id, about: { name, version, description }, notes: requirementsOf(workflow), code: codeIn(workflow) };
}

function stepIn(found: Package): Contents {
  const files = found.under("package/");
  const step = readStepPackage(files, "package", STEP_TYPES) ?? { typeKey: "", fault: "but it has no step.yml." };
  if ("fault" in step) throw badPackage(`The package defines "${step.typeKey}", ${step.fault}`);
  const id = step.typeKey;
  if (!FOLDER_NAME.test(id) || id.endsWith(".json"))
    throw badPackage(`"${id}" cannot be the name of a step type's folder.`);
  const code = `${step.entry.slice("package/".length)}:\n${indent(files.read(step.entry) ?? "", "  │ ")}`;
  return { id, about: { name: id }, notes: [], code: [code] };
}
