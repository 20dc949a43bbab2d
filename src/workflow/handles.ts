export interface Handle {
  pattern: RegExp;
  expects: string;
}

/** How people and teams are named in approver rules. The `@` is optional, and is dropped. */
export const HANDLES = {
  user: { pattern: /^@?[\w-]+(\[bot\])?$/, expects: "a GitHub user name" },
  team: { pattern: /^@?[\w-]+\/[\w.-]+$/, expects: "a team, as org/team" },
  reviewer: { pattern: /^@?[\w-]+(\[bot\]|\/[\w.-]+)?$/, expects: "a GitHub user name or org/team" },
} satisfies Record<string, Handle>;
