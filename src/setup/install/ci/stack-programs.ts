import type { Stack } from "../detect/commands.js";

/** For each stack, the programs that need its packages, and those that install them. */
export const PROGRAMS: Record<Stack, [uses: RegExp, installs: RegExp]> = {
  node: [
    /^(npm|pnpm|yarn|bun|nr|jest|vitest|mocha|turbo|nx|ng|lerna)\b/,
    /^((npm|pnpm|yarn|bun)( \S+)*? (ci|install|i|clean-install)( -(?!f?g\b|-global)\S*( [^-]\S*)?)*|yarn( -\S+)*|nci)$/,
  ],
  python: [/^(pytest|unittest|manage\.py)\b/, /^(pip[\d.]*|uv|poetry|pdm|pipenv|rye) (pip|install|sync)\b/],
  go: [/^(go|gotestsum|ginkgo|richgo)\b/, /^go (mod download|get)/],
  cargo: [/^cargo\b/, /^cargo fetch/],
  maven: [/^\S*mvnw?\b/, /^\S*mvnw?\b/],
  gradle: [/^\S*gradlew?\b/, /^\S*gradlew?\b/],
  dotnet: [/^dotnet\b/, /^dotnet restore/],
  ruby: [/^\S*(rake|rspec|rails|rubocop|appraisal)\b/, /^bundle( install|$)/],
  php: [/^\S*(composer|phpunit|pest|artisan)\b/, /^composer( -\S+)* (install|update)/],
  dart: [/^(dart|flutter|melos|very_good)\b/, /^((dart|flutter) (pub|packages) (get|upgrade)|melos b)/],
  mix: [/^mix\b/, /^mix deps\.get/],
  swift: [/^swift\b/, /^swift package resolve/],
};

/** The stacks that a command's programs belong to. Takes lines from `unwrap`. */
export function listStacks(lines: readonly string[]): Stack[] {
  // These install Python's packages themselves.
  const own: Stack[] = lines.some((line) => /^(tox|nox|hatch)\b/.test(line)) ? ["python"] : [];
  const stacks = Object.keys(PROGRAMS) as Stack[];
  return [...own, ...stacks.filter((stack) => lines.some((line) => PROGRAMS[stack][0].test(line)))];
}
