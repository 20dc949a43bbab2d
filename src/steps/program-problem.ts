import type { Problem } from "../problem.js";
import { MAX_OUTPUT_BYTES, type ProgramResult } from "../runtime/process/box.js";

const HEAD_CHARACTERS = 1000;
const TAIL_CHARACTERS = 2000;

/** Why a program counts as failed, if it does. `what` names it at the start of a sentence. */
export function findProgramProblem(what: string, ran: ProgramResult, timeoutSeconds: number): Problem | undefined {
  if (ran.exitCode === 0 && !ran.ended) return undefined;
  const parts = [ran.stdout, ran.stderr].map(keepBothEnds);
  const detail = [...parts, ...(describeBlockedHosts(ran.blockedHosts) ?? [])].filter(Boolean).join("\n") || undefined;
  if (ran.ended === "timeout") {
    const message = `${what} did not end within ${timeoutSeconds} seconds.`;
    return { code: "shell.timeout", message, next: "Make it quicker, or give it a larger `timeout`.", detail };
  }
  if (ran.ended === "output") {
    const message = `${what} printed more than the limit of ${MAX_OUTPUT_BYTES / 2 ** 20} MiB.`;
    return { code: "shell.output-limit", message, next: "Send its output to a file instead.", detail };
  }
  const message = `${what} exited with code ${ran.exitCode}.`;
  return { code: "shell.failed", message, next: "Fix what made it fail.", detail };
}

/** Some programs end with the cause. Others, such as npm and compilers, begin with it. Lines stay whole if they can. */
function keepBothEnds(printed: string): string {
  if (printed.length <= HEAD_CHARACTERS + TAIL_CHARACTERS) return printed.trimEnd();
  const head = printed.slice(0, HEAD_CHARACTERS).replace(/\n.*$/, "");
  const tail = printed.slice(-TAIL_CHARACTERS).trimEnd();
  return `${head}\n…\n${tail.replace(/^.*\n/, "")}`;
}

export function describeBlockedHosts(hosts: readonly string[]): string[] | undefined {
  if (hosts.length === 0) return undefined;
  return [
    `The sandbox blocked ${hosts.join(", ")}. To allow a host, list it under \`network.hosts\` in the configuration.`,
  ];
}
