const skill = (name: string, text: string) => ({
  [`.claude/skills/speckit-${name}/SKILL.md`]: `---\nname: speckit-${name}\n---\n\n${text}\n\n\`\`\`text\n$ARGUMENTS\n\`\`\`\n`,
});

/** One-line stand-ins for the commands that `specify init` installs. */
export const SPEC_KIT = {
  ".specify/integration.json": '{"integration": "claude"}',
  ...skill("specify", "Specify it."),
  ...skill("plan", "Plan it."),
  ...skill("tasks", "List it."),
  ...skill("implement", "# Implement it."),
};
