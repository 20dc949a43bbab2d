import { CONFIG_PATH } from "../../../config/config.js";
import { ProblemError } from "../../../problem.js";
import type { ProgramResult } from "../../../runtime/process/box.js";
import type { SetUpFailure } from "../../../steps/set-up.js";
import type { CommandsResult } from "./set-up-commands.js";

const PRIVATE_PACKAGES =
  "Only the base branch is set up with secrets. If the work needs a new private package, a person must add it there " +
  "first, and then merge the base branch into this one.";

export function throwIfFailed({ failure }: Pick<CommandsResult, "failure">): void {
  if (!failure) return;
  const { problem } = failure;
  throw new ProblemError({ ...problem, message: `${problem.message} That is on the base branch, without this work.` });
}

export function blameWork(failure: SetUpFailure, lacksSecrets: boolean): SetUpFailure {
  const { problem, ran } = failure;
  const next =
    ran.blockedHosts.length > 0
      ? `If the work needs a new package, ${describeHostsToList([ran])} Otherwise fix what broke it on the branch.`
      : "Fix what broke it on the branch.";
  const message = `${problem.message} It fails on this work's files, and not on the base branch's.`;
  const texts = lacksSecrets ? { message: `${message} ${PRIVATE_PACKAGES}`, next } : { message, next };
  return { ...failure, problem: { ...problem, code: "setup.broken-by-work", ...texts } };
}

export function explainUnrepeatable(failure: SetUpFailure, { blocked }: CommandsResult): SetUpFailure {
  const message =
    `${failure.problem.message} It fails whenever it runs a second time with listed hosts only, and what it made of ` +
    "the base branch cannot be used, because the work changed files that it reads.";
  const list = describeHostsToList(blocked.map(({ ran }) => ran));
  const next = `If it downloads something, ${list} Otherwise make it safe to run twice.`;
  return { ...failure, needsPerson: true, problem: { ...failure.problem, code: "setup.needs-hosts", message, next } };
}

export function explainRemoval(failure: SetUpFailure, path: string): SetUpFailure {
  const message =
    `${failure.problem.message} It always asks a private registry, and only the base branch is set up with secrets. ` +
    `The base's packages cannot stand in, because the work took a line out of \`${path}\`.`;
  const next = "Make that change on the base branch first, and merge the base branch into this one.";
  return { ...failure, needsPerson: true, problem: { ...failure.problem, code: "setup.needs-secrets", message, next } };
}

function describeHostsToList(results: readonly ProgramResult[]): string {
  const blocked = new Set(results.flatMap(({ blockedHosts }) => blockedHosts));
  const hosts = [...blocked].map((host) => `\`${host}\``).join(", ") || "its host";
  return `list ${hosts} under \`network.hosts\` in ${CONFIG_PATH}, on the default branch.`;
}
