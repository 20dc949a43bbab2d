import { parseDocument } from "yaml";
import * as z from "zod/mini";
import type { ThreadServices } from "../services.js";
import { listOtherWorkflows } from "./read-ci.js";

const names = z.optional(z.union([z.string(), z.array(z.string())]));
/** Any other filter, such as `paths`, makes it uncertain whether the workflow runs. */
const filters = z.nullable(z.strictObject({ branches: names, types: names }));
const triggers = z.union([z.string(), z.array(z.string()), z.record(z.string(), z.unknown())]);

/** The Actions workflow files that should run on every commit of a pull request into `base`. */
export async function listExpectedWorkflows(
  { api, repository }: Pick<ThreadServices, "api" | "repository">,
  commit: string,
  base: string,
): Promise<string[]> {
  const expected: string[] = [];
  const paths = await listOtherWorkflows(api, commit);
  await repository.preload?.([commit], paths);
  for (const path of paths)
    if (runsOnEveryCommit((await repository.read(commit, path)) ?? "", base)) expected.push(path);
  return expected;
}

export function runsOnEveryCommit(text: string, base: string): boolean {
  const on = triggers.safeParse(readTriggers(text)).data ?? [];
  if (typeof on === "string" || Array.isArray(on)) return [on].flat().some((one) => /^(push|pull_request)$/.test(one));
  const [push, pull] = [on.push, on.pull_request].map((given) => filters.safeParse(given));
  const allows = (given: z.infer<typeof names>, ...wanted: string[]): boolean =>
    given === undefined || [given].flat().some((one) => wanted.includes(one));
  if (push?.success && allows(push.data?.branches, "**", "towpath/**", "towpath/*")) return true;
  return pull?.success === true && allows(pull.data?.branches, "**", base) && allows(pull.data?.types, "synchronize");
}

function readTriggers(text: string): unknown {
  try {
    return parseDocument(text, { uniqueKeys: false }).toJS()?.on;
  } catch {
    // Actions cannot run such a file either.
    return undefined;
  }
}
