import { expect } from "@jest/globals";
import type { Project } from "../../cli/project.js";
import { hosted } from "../install/hosted.js";

export const CONFIG = ".github/towpath.yml";

export async function healthy(...args: string[]) {
  const place = await hosted({ [CONFIG]: "test: test -f README.md\n" }, { secrets: { ANTHROPIC_API_KEY: "made-up" } });
  await place.project.towpath("init", ...args);
  place.publish();
  await place.project.towpath("init", "--ruleset");
  return place;
}

/** All that is not in order, a line each. */
export async function faults(project: Project, ...args: string[]) {
  const { findings } = await project.json("doctor", ...args);
  return findings
    .filter(({ status }) => status !== "ok")
    .map(({ status, check, message, fix, detail = "" }) => `${status} ${check}: ${message} ${fix} ${detail}`);
}

export const lines = (...patterns: RegExp[]) => patterns.map((pattern) => expect.stringMatching(pattern));
