import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { UserFolders } from "../process/box.js";
import { findProgram } from "../process/paths.js";
import { type Layer, readOnly, writable } from "./layers.js";
import type { Machine } from "./machine.js";
import { TOOL_STORES } from "./tool-stores.js";

export const USER_ID = "1000";
const HOME = "/home/towpath";
const OWN = "/run/towpath";
/** The program's script and the sockets of its forwarded ports. */
export const PROGRAM_FOLDER = "/run/towpath-program";

/** Listens on each port that has a socket, and says so. Its title keeps it clear of an agent's `pkill node`. */
const FORWARDER = `
const net = require("node:net");
process.title = "towpath-ports";
const listen = (port, host) => new Promise((done, fail) => {
  net.createServer({ allowHalfOpen: true, noDelay: true }, (near) => {
    const far = net.connect({ path: "${PROGRAM_FOLDER}/" + port, allowHalfOpen: true });
    near.on("error", () => far.destroy()).pipe(far).on("error", () => near.destroy()).pipe(near);
  }).on("error", host === "::1" ? done : fail).listen(Number(port), host, done);
});
Promise.all(process.argv.slice(2).flatMap((port) => [listen(port, "127.0.0.1"), listen(port, "::1")])).then(
  () => require("node:fs").writeSync(1, "\\n"),
  (error) => { console.error("Cannot forward a port: " + error.message); process.exit(1); },
);
`;

/** Takes Node.js, the ports as one word, and the program, which starts once the ports are open. */
const ENTER = `
{ /usr/bin/env -i "$1" ${OWN}/forwarder.cjs $2 </dev/null & } | read -r _ || exit 126
shift 2
exec "$@"
`;

/** The filter makes a masked file compare equal to what the index holds. */
const GIT_CONFIG = `
[user]
name = Towpath
email = towpath@localhost
[safe]
directory = *
[core]
attributesFile = ${PROGRAM_FOLDER}/attributes
[filter "masked"]
clean = git cat-file blob :%f 2>/dev/null || cat
`;

const GH = `#!/bin/sh
echo 'Towpath: gh cannot work here, because steps hold no GitHub token. Towpath commits and pushes after each step and opens the pull request; the "github" step type adds labels.' >&2
exit 1
`;

/** A push is tried, because a project's tests may push between repositories of their own. */
const git = (real: string): string => `#!/bin/sh
real='${real.replaceAll("'", "'\\''")}'
value=
for word; do
  [ -n "$value" ] && { value=; continue; }
  case $word in
    -C | -c | --git-dir | --work-tree) value=1 ;;
    -*) ;;
    push)
      "$real" "$@" && exit
      status=$?
      echo 'Towpath: a step cannot push to GitHub, because it holds no token. Leave the changes in the folder: Towpath commits and pushes after each step.' >&2
      exit $status ;;
    *) break ;;
  esac
done
exec "$real" "$@"
`;

/** Where package managers install under HOME. No agent reads its settings from any of them. */
const INSTALLED = [
  ...["go", ".cargo", ".m2", ".gradle", ".ivy2", ".sbt", ".npm", ".nvm", ".yarn", ".bun", ".deno", ".pyenv"],
  ...[
    ".venv",
    ".virtualenvs",
    ".dotnet",
    ".nuget",
    ".gem",
    ".bundle",
    ".mix",
    ".hex",
    ".cabal",
    ".stack",
    ".pub-cache",
  ],
  ...["bin", "lib", "share/pnpm", "share/uv", "share/pipx", "share/gem", "share/virtualenvs"].map(
    (to) => `.local/${to}`,
  ),
  ...["pip", "uv", "pypoetry", "go-build", "node", "yarn", "pnpm"].map((to) => `.cache/${to}`),
  ...TOOL_STORES.map(({ path }) => path),
  // These name the project's registries.
  ...[
    ".npmrc",
    ".yarnrc",
    ".yarnrc.yml",
    ".pip",
    ...["pnpm", "pip", "uv", "pypoetry", "go"].map((to) => `.config/${to}`),
  ],
];

/** The hosted image has a Yarn of its own, which refuses a project that asks for another through Corepack. */
const PREFERRED_FROM_HOME = ["yarn", "yarnpkg", "pnpm", "pnpx"];

/** Adds what Towpath itself puts in the sandbox: a user, and its own programs. */
export function prepareRuntimeFiles(
  machine: Machine,
  scratch: string,
): { layers: Layer[]; env: Record<string, string>; userFolders: UserFolders } {
  const own = join(scratch, "own");
  for (const folder of ["own/bin", "home", "tmp"]) mkdirSync(join(scratch, folder), { recursive: true });
  const realGit = findProgram("git", machine.path.join(":"));
  const accounts = (file: string, line: string): string =>
    `${line}\n${readFileSync(file, "utf8").replace(new RegExp(`^[^:]*:[^:]*:${USER_ID}:.*\n?`, "gm"), "")}`;
  const files = {
    "forwarder.cjs": FORWARDER,
    enter: ENTER,
    "bin/gh": GH,
    ...(realGit && { "bin/git": git(realGit) }),
    gitconfig: GIT_CONFIG,
    passwd: accounts("/etc/passwd", `towpath:x:${USER_ID}:${USER_ID}::${HOME}:/bin/bash`),
    group: accounts("/etc/group", `towpath:x:${USER_ID}:`),
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(own, name), text, { mode: 0o755 });
  // A search of PATH passes over a link that leads nowhere.
  for (const name of PREFERRED_FROM_HOME) symlinkSync(join(HOME, ".local/bin", name), join(own, "bin", name));
  const stores = machine.stores.flatMap(({ path, variables }) => variables.map((name) => [name, join(HOME, path)]));

  // Last, so that nothing a step leaves there replaces a program that an agent's CLI starts.
  const installed = [".local/bin", ".cargo/bin", "go/bin", ".pub-cache/bin", ".dotnet/tools"].map((folder) =>
    join(HOME, folder),
  );
  return {
    layers: [
      ...machine.layers,
      ...machine.stores.flatMap(({ source, path, listLayers }) => listLayers?.(source, join(HOME, path)) ?? []),
      readOnly(OWN, own),
      readOnly("/etc/passwd", join(own, "passwd")),
      readOnly("/etc/group", join(own, "group")),
      { kind: "blank", at: "/var/tmp" },
    ],
    userFolders: { home: join(scratch, "home"), tmp: join(scratch, "tmp") },
    env: {
      LANG: "C.UTF-8",
      ...machine.env,
      ...Object.fromEntries(stores),
      PATH: [`${OWN}/bin`, ...machine.path, ...installed].join(":"),
      HOME,
      USER: "towpath",
      SHELL: "/bin/bash",
      CI: "true",
      GIT_CONFIG_SYSTEM: `${OWN}/gitconfig`,
      GIT_TERMINAL_PROMPT: "0",
      NPM_CONFIG_PREFIX: `${HOME}/.local`,
      // Cargo compiles every dependency again when this path changes, as it would with each agent's HOME.
      CARGO_HOME: `${HOME}/.cargo`,
      // pnpm refuses to work when its store's path changes, as it would with each agent's HOME. Newer versions
      // would put the store in the project, where the work's set-up does not find it.
      PNPM_HOME: `${HOME}/.local/share/pnpm`,
      PNPM_CONFIG_STORE_DIR: `${HOME}/.local/share/pnpm/store`,
      // Otherwise pip dies asking for a password when one of its indexes wants a token.
      PIP_NO_INPUT: "1",
      // In HOME, an environment would keep the base's packages after the work has dropped them.
      POETRY_VIRTUALENVS_IN_PROJECT: "true",
      PIPENV_VENV_IN_PROJECT: "1",
    },
  };
}

export function listUserLayers({ home, tmp }: UserFolders): Layer[] {
  return [writable(HOME, home), writable("/tmp", tmp)];
}

export function behindForwarder(ports: readonly number[], argv: readonly string[]): string[] {
  return ["/bin/sh", `${OWN}/enter`, process.execPath, ports.join(" "), ...argv];
}

/** Makes what set-up installed in the usual HOME show in a new one, which no program has been in yet. */
export function linkInstalled(usual: UserFolders, home: string): void {
  const present = [...new Set(INSTALLED)].filter((one) => existsSync(join(usual.home, one)));
  for (const path of present.filter((one) => !present.some((outer) => one.startsWith(`${outer}/`)))) {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    symlinkSync(join(HOME, path), join(home, path));
  }
}
