import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** On a hosted runner these change a machine that is thrown away. Here they would change the user's. */
const INSTALLERS = "sudo apt apt-get add-apt-repository dnf yum brew snap systemctl corepack".split(" ");
const CONTAINER_TOOLS = ["docker", "docker-compose", "podman"];

/** Some of what GitHub's Ubuntu runners have, which a workflow therefore uses without setting it up. */
const PREINSTALLED = new Set(
  `bazel cargo clang cmake composer dotnet g++ gcc gh go gradle helm java jq kubectl make mvn ninja php pip pip3 pipx
  pwsh python python3 ruby rustc rustup shellcheck swift yamllint yarn yq`.split(/\s+/),
);

export const COMMAND_NOT_FOUND = 127;

/** The program that a shell's output says is missing, if a hosted runner would have had it. */
export function findMissingPreinstalled(output: string): string | undefined {
  const names = [...output.matchAll(/([\w+-]+): (?:command )?not found/g)].map(([, name = ""]) => name);
  return names.find((name) => PREINSTALLED.has(name));
}

/**
 * Stubs that go first on the PATH of `run` steps, and record a call instead of making it. They prevent accidents.
 * They are no barrier: a script can still call the real program by its path.
 */
export class SystemCommandStubs {
  readonly folder: string;
  readonly #calls: string;

  constructor(folder: string) {
    this.folder = folder;
    this.#calls = join(folder, "calls");
    mkdirSync(folder);
    writeFileSync(this.#calls, "");
    for (const name of [...INSTALLERS, ...CONTAINER_TOOLS]) {
      // A job may get by without a package, but not without the container that it asked for.
      const status = INSTALLERS.includes(name) ? 0 : COMMAND_NOT_FOUND;
      const script = `#!/bin/sh\necho "${name} $1" >> "\${0%/*}/calls"\nexit ${status}\n`;
      writeFileSync(join(folder, name), script, { mode: 0o755 });
    }
  }

  /** Each command, with its first argument, that was called since the last time. */
  takeCalls(): string[] {
    const calls = readFileSync(this.#calls, "utf8").split("\n");
    writeFileSync(this.#calls, "");
    return [...new Set(calls.map((call) => call.trim()).filter(Boolean))];
  }
}
