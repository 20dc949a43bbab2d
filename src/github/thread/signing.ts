import { createHmac, timingSafeEqual } from "node:crypto";
import { ProblemError } from "../../problem.js";
import type { Repository, RepositoryReader } from "../../runtime/git/repository.js";
import type { AppIdentity } from "../services.js";

type Subject = readonly [purpose: "journal" | "click", number: number, text: string];

function signWith(key: string, subject: Subject): string {
  return createHmac("sha256", key).update(JSON.stringify(subject)).digest("hex");
}

/** Proof that the App, or a job that it served, wrote this for this issue or pull request. */
export function sign({ keys: [key] }: AppIdentity, subject: Subject): string {
  return signWith(key, subject);
}

export function isSigned({ keys }: AppIdentity, subject: Subject, given: string): boolean {
  return (
    /^[0-9a-f]{64}$/.test(given) &&
    keys.some((key) => timingSafeEqual(Buffer.from(signWith(key, subject)), Buffer.from(given)))
  );
}

const SIGNATURE = "signature";

/** A commit cannot hold its own id, so its signature goes into a child that changes nothing else. */
export function signJournal(repository: Repository, app: AppIdentity, number: number, commit: string): Promise<string> {
  const line = `${commit} ${sign(app, ["journal", number, commit])}\n`;
  return repository.commitFiles(commit, new Map([[SIGNATURE, Buffer.from(line)]]), "Sign the run");
}

export const UNSIGNED = "state.unsigned";

/** Throws a ProblemError unless every file at `tip` is as a signed commit of this thread has it. */
export async function verifyJournal(
  repository: RepositoryReader,
  app: AppIdentity,
  number: number,
  { ref, tip }: { ref: string; tip: string },
): Promise<void> {
  const line = await repository.read(tip, SIGNATURE);
  if (line === undefined) {
    throw new ProblemError({
      code: UNSIGNED,
      message:
        "The saved run has no signature, so it was begun without the App or has been edited. It was left untouched.",
      next: `Finish it without the App, or delete it with \`git push origin :${ref}\` and start a new run.`,
    });
  }
  const [signed = "", given = ""] = line.trim().split(" ");
  const intact =
    isSigned(app, ["journal", number, signed], given) &&
    (await repository.has(signed)) &&
    (await repository.changedPaths(signed, tip)).every((path) => path === SIGNATURE);
  if (intact) return;
  throw new ProblemError({
    code: "state.forged",
    message: "The saved run does not match its signature. It was left untouched.",
    next: `Move \`${ref}\` back to the last commit that Towpath made. If the App has a new private key, give it the old one as \`FORMER_PRIVATE_KEY\`.`,
  });
}
