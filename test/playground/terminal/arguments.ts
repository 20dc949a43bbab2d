import { InvalidArgumentError } from "commander";

/** A parser for commander. */
export function wholeNumber(max = 1_000_000) {
  return (text: string) => {
    const number = Number(text);
    if (Number.isInteger(number) && number >= 1 && number <= max) return number;
    throw new InvalidArgumentError(`It must be a whole number from 1 to ${max}.`);
  };
}

/** One word is a script for bash. Several are a program and its arguments, which keep their quoting. */
export function toArgv(words: string[]) {
  return words.length === 1 ? ["bash", "-c", ...words] : words;
}
