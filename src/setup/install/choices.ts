import * as z from "zod/mini";
import { COMMITTER } from "../../config/committer.js";
import { ProblemError } from "../../problem.js";
import type { ProjectFiles } from "../../workflow/project-files.js";
import { RECORD_PATH } from "./layout.js";

const APP_URL = "--app-url takes the App's https address, such as https://towpath.example.com.";
const APP_ID = "--app-id takes the number at the top of the App's settings page.";
const USES = "--uses takes owner/repo/action@ref.";

/** The job sends its OIDC token there, so only this machine may be spoken to in the clear. */
function isAppUrl(text: string): boolean {
  if (!URL.canParse(text) || /[\s?#{}@]/.test(text)) return false;
  const { protocol, hostname } = new URL(text);
  return protocol === "https:" || (protocol === "http:" && ["localhost", "127.0.0.1"].includes(hostname));
}

const choicesSchema = z.object({
  uses: z.optional(z.string().check(z.regex(/^\w[\w-]*\/[\w.-]+(\/[\w.-]+)*@[\w./+-]+$/, USES))),
  app: z.optional(
    z.object({
      url: z.string(APP_URL).check(z.refine(isAppUrl, APP_URL)),
      id: z.int(APP_ID).check(z.positive(APP_ID)),
    }),
  ),
  protectRuns: z.optional(z.boolean()),
  committer: z.optional(z.string().check(z.regex(COMMITTER, '--committer takes "Name <email>".'))),
});

/** How Towpath is installed. A later `init` starts from the same choices. */
export type Choices = z.infer<typeof choicesSchema>;

const recordSchema = z.extend(choicesSchema, { version: z.string().check(z.regex(/^\d+\.\d+\.\d+(-[\w.-]+)?$/)) });

export function readRecord(project: ProjectFiles): z.infer<typeof recordSchema> | undefined {
  const text = project.read(RECORD_PATH);
  try {
    return text === undefined ? undefined : recordSchema.parse(JSON.parse(text));
  } catch {
    throw new ProblemError({
      code: "install.damaged",
      message: `${RECORD_PATH} is not as \`towpath init\` wrote it.`,
      next: "Restore it from git, or delete it and run `towpath init` with your options again.",
    });
  }
}

/** `false` takes an earlier choice back. */
export interface Changes {
  uses?: string | false;
  app?: boolean;
  appUrl?: string;
  appId?: string | number;
  protectRuns?: boolean;
  committer?: string | false;
}

export function choose(before: Choices | undefined, changes: Changes): Choices {
  const url = changes.appUrl?.replace(/\/+$/, "") ?? before?.app?.url;
  const id = changes.appId === undefined ? before?.app?.id : Number(changes.appId);
  const { data, error } = choicesSchema.safeParse({
    uses: (changes.uses ?? before?.uses) || undefined,
    app: changes.app === false || (url ?? id) === undefined ? undefined : { url, id },
    protectRuns: (changes.protectRuns ?? before?.protectRuns) || undefined,
    committer: (changes.committer ?? before?.committer) || undefined,
  });
  if (!data) throw badOption(error.issues.map(({ message }) => message).join(" "));
  if (data.protectRuns && !data.app) {
    throw badOption(
      "Protected runs need the App, because GitHub Actions cannot bypass a ruleset.",
      "Give --app-url and --app-id, or --no-protect-runs.",
    );
  }
  return data;
}

function badOption(message: string, next = "Correct the option. Nothing was written."): ProblemError {
  return new ProblemError({ code: "install.bad-option", message, next });
}
