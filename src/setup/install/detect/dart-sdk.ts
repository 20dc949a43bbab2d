import type { ToolchainStep } from "../ci/known-actions.js";
import type { ShellLine } from "../ci/shell-lines.js";
import type { Part } from "./commands.js";

const COPY = "$HOME/.local/lib/flutter";

/** GitHub's runners have neither Dart nor Flutter. */
export function findMissingSdk(parts: readonly Part[], steps: readonly ToolchainStep[]): ToolchainStep[] {
  const installs = parts.filter(({ stack }) => stack === "dart").flatMap(({ setup }) => setup);
  if (installs.length === 0 || /dart|flutter/.test(JSON.stringify(steps))) return [];
  const isFlutter = installs.some((command) => command.startsWith("flutter"));
  return [
    isFlutter
      ? { uses: "subosito/flutter-action@v2", with: { channel: "stable" } }
      : { uses: "dart-lang/setup-dart@v1" },
  ];
}

/** Flutter writes into its own folder whenever it runs, and toolchains are read-only in the sandbox. */
export function useWritableFlutter(setup: ShellLine[], tests: ShellLine[]): [ShellLine[], ShellLine[]] {
  const copy = {
    before: [],
    text: `test -d "${COPY}" || { mkdir -p ~/.local/lib && cp -a "$FLUTTER_ROOT" "${COPY}"; }`,
  };
  const useCopy = ({ before, text }: ShellLine): ShellLine => ({
    before: [`export PATH="${COPY}/bin:$PATH"`, ...before],
    text,
  });
  return [[copy, ...setup.map(useCopy)], tests.map(useCopy)];
}
