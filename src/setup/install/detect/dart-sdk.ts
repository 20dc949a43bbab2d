import type { ShellLine } from "../ci/shell-lines.js";

const COPY = "$HOME/.local/lib/flutter";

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
