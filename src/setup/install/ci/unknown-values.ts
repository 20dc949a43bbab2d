import { isUnresolved } from "./expressions.js";
import type { CiCommand } from "./job-plan.js";
import { CI_ONLY } from "./reasons-to-leave.js";
import { listPrograms } from "./shell.js";

const WORD = /(?:"[^"]*"|'[^']*'|\S)+/g;
/** Options that take no value, so the word after one is not theirs. */
const SWITCH = /=|^--$|^-[vqB]+$|^--?(all|no-|workspace|locked|verbose|release|race)/;

/**
 * A test or install command without the arguments that only CI can fill in. They choose some of the tests or name a report, so
 * without them no test is lost.
 */
export function dropUnknownArguments(command: CiCommand): CiCommand {
  const { text, env, isSimple } = command;
  const isUnknown = (word = ""): boolean =>
    CI_ONLY.test(word) || [...word.matchAll(/\$\{?(\w+)/g)].some(([, name = ""]) => isUnresolved(env[name] ?? ""));
  const words = text.match(WORD) ?? [];
  if (!isSimple || /\$\(|`/.test(text) || !words.some(isUnknown)) return command;
  const takesUnknown = (word: string, next = ""): boolean =>
    /^(-|\d?>)/.test(word) && !SWITCH.test(word) && !next.startsWith("-") && isUnknown(next);
  const kept = words
    .filter((word, index) => !isUnknown(word) && !takesUnknown(word, words[index + 1]))
    .join(" ")
    // Left to itself, tox would try every Python.
    .replace(/\btox( run)?(?= |$)(?!.* -[efm])/, "$& -e py");
  return { ...command, text: kept, programs: listPrograms(kept) };
}
