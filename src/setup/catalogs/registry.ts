import { join } from "node:path";
import * as z from "zod";
import { ProblemError } from "../../problem.js";
import { readIfPresent, replaceFile } from "../../runtime/journal/folder-files.js";
import type { Kind } from "./kinds.js";
import { ownPath } from "./package.js";

const Installed = z.looseObject({
  version: z.coerce.string().optional(),
  /** `catalog`, `bundled`, or the path or URL that it came from. */
  source: z.string().optional(),
  enabled: z.boolean().optional(),
  installed_at: z.string().optional(),
});

export type InstalledPackage = z.infer<typeof Installed>;

/** Spec Kit's record of what is installed. Fields that Towpath does not know are kept. */
export class Registry {
  readonly entries: Map<string, InstalledPackage>;
  private readonly document: Record<string, unknown>;

  constructor(
    private readonly kind: Kind,
    private readonly root: string,
  ) {
    try {
      this.document = JSON.parse(readIfPresent(join(root, kind.registry))?.trim() ?? "{}");
      this.entries = new Map(Object.entries(z.record(z.string(), Installed).parse(this.document[kind.key] ?? {})));
    } catch (error) {
      throw new ProblemError({
        code: "registry.damaged",
        message: `${kind.registry} is damaged. It was left untouched.`,
        next: "Fix it, or restore it from version control.",
        detail: error instanceof z.ZodError ? z.prettifyError(error) : (error as Error).message,
      });
    }
  }

  set(id: string, fields: InstalledPackage): void {
    const now = new Date().toISOString();
    this.entries.set(id, { installed_at: now, ...this.entries.get(id), ...fields, updated_at: now });
    this.save();
  }

  delete(id: string): void {
    if (this.entries.delete(id)) this.save();
  }

  private save(): void {
    const document = { schema_version: "1.0", ...this.document, [this.kind.key]: Object.fromEntries(this.entries) };
    replaceFile(ownPath(this.root, this.kind.registry), `${JSON.stringify(document, null, 2)}\n`);
  }
}
