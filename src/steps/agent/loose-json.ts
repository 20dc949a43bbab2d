import { visit } from "jsonc-parser";
import { jsonrepair } from "jsonrepair";
import type { Json } from "../../workflow/value.js";

/**
 * Reads an agent's JSON, with slips in its quotes, commas and line breaks put right. Throws for anything that would
 * take a guess at what was meant, such as `[...]`. Text that may have been cut off is read strictly.
 */
export function parseLooseJson(text: string, isWhole: boolean): Json {
  const json = (isWhole && !isJson(text) && repairPunctuation(text)) || text;
  const value = JSON.parse(json);
  const twice = findRepeatedKey(json);
  if (twice !== undefined) throw new Error(`The key "${twice}" is given twice.`);
  return value;
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

function repairPunctuation(text: string): string | undefined {
  // The library would make a string of any words.
  if (!/^\s*[{[]/.test(text)) return undefined;
  let repaired: string;
  try {
    // It would also drop the backslash of `\d`.
    repaired = jsonrepair(
      text.replace(/\\([\s\S])/g, (pair, next) => (/["'\\/bfnrtu]/.test(next) ? pair : `\\${pair}`)),
    );
  } catch {
    return undefined;
  }
  // A missing quote can make one string of several members.
  const keepsMembers = countKeysInStrings(repaired) === countKeysInStrings(text);
  return keepsMembers && withoutPunctuation(repaired) === withoutPunctuation(text) ? repaired : undefined;
}

function withoutPunctuation(text: string): string {
  const spelled = text.replace(/\\[nrt]/g, "").replaceAll("None", "null");
  return spelled.replace(/[\s,\\"'“”‘’]/g, "").toLowerCase();
}

function countKeysInStrings(text: string): number {
  return text.split('\\":').length;
}

function findRepeatedKey(json: string): string | undefined {
  const open: Set<string>[] = [];
  let repeated: string | undefined;
  visit(json, {
    onObjectBegin: () => void open.push(new Set()),
    onObjectEnd: () => void open.pop(),
    onObjectProperty(key) {
      if (open.at(-1)?.has(key)) repeated = key;
      open.at(-1)?.add(key);
    },
  });
  return repeated;
}
