import { type SceneOptions, type Story, shell, started } from "./scene.js";

/** Runs the prompt's `do:` lines, and answers with what they print. */
const AGENT = `prompt=$(cat); eval "$(printf '%s\\n' "$prompt" | sed -n 's/^do: //p')" || exit 1; echo Done.`;

export const SHELL_AGENT = { "*": { command: ["sh", "-c", AGENT] } };

export const agent = (id: string, script: string, more: object = {}) => ({
  ...{ id, type: "prompt", prompt: `do: ${script}` },
  ...more,
});

export const check = (id: string, script: string, more: object = {}) =>
  shell(id, script, { commit: false, covers: "diff", ...more });

export function runInSandbox({ config, ...options }: SceneOptions) {
  return started({
    sandbox: true,
    config: { agents: SHELL_AGENT, ...config },
    ...options,
  });
}

/** The steps' marks, and the last comment too if a step has failed. */
export async function describeResults(story: Story) {
  const marks = (await story.status()).match(/(?<=^ *- )(✅|❌) \w+/gm)?.join(" ") ?? "";
  return marks.includes("❌") || marks === "" ? `${marks}\n${await story.last()}` : marks;
}
