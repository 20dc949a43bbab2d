import { constants, type Dirent, existsSync, lstatSync, readlinkSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Environment, permitted, realPath, within } from "../process/paths.js";
import { listEntries, showInstallations } from "./installations.js";
import { type Layer, readOnly } from "./layers.js";
import { type FoundStore, TOOL_STORES } from "./tool-stores.js";

/** What the sandbox shows of the machine that it runs on. */
export interface Machine {
  layers: Layer[];
  env: Record<string, string>;
  path: string[];
  stores: FoundStore[];
  /** What lies among the toolchains and must not be seen. */
  covered: string[];
}

const SYSTEM = ["/usr", "/etc", "/opt", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32"];
/** A toolchain that is, or holds, one of these would show far more than a toolchain. */
const TOO_WIDE = ["/home", "/root", "/tmp", "/run", "/var/lib", "/var/tmp", "/mnt"];
const TOO_WIDE_IN_HOME = ["", ".config", ".cache", ".local/share", "share"];
const NO_TOOLCHAINS = ["/proc", "/sys", "/dev", "/run"];

const PLAIN_VARIABLE = new RegExp(
  `^(${[
    "LANG|LANGUAGE|LC_[A-Z]+|TZ|RUNNER_OS|RUNNER_ARCH|ImageOS|ImageVersion",
    "RUSTUP_TOOLCHAIN|GOTOOLCHAIN|UV_PYTHON|DOTNET_NOLOGO",
  ].join("|")})$`,
);
const TOOLCHAIN_VARIABLE = new RegExp(
  `^(${[
    "RUNNER_TOOL_CACHE|AGENT_TOOLSDIRECTORY|JAVA_HOME(_\\w+)?|GOROOT(_\\w+)?|DOTNET_ROOT|PYENV_ROOT",
    "RBENV_ROOT|NVM_DIR|CONDA|ANDROID_NDK\\w*|(ANT|GRADLE|MAVEN|M2)_HOME|SWIFT_PATH|FLUTTER_ROOT",
    "VCPKG_INSTALLATION_ROOT|pythonLocation|Python[23]?_ROOT_DIR",
    "CHROME_(BIN|PATH)|PUPPETEER_EXECUTABLE_PATH|(CHROME|EDGE|GECKO)WEBDRIVER|SELENIUM_JAR_PATH",
    "SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE|GIT_SSL_CAINFO|PIP_CERT",
  ].join("|")})$`,
);
const SEARCH_VARIABLES = ["LD_LIBRARY_PATH", "PKG_CONFIG_PATH"];

const CREDENTIALS =
  /^(\.?(npmrc|netrc|pypirc|gitconfig|git-credentials|condarc)|\.?credentials.*|\.(env|ssh|aws|azure|docker|kube|gnupg)|pip\.conf|auth\.conf(\.d)?)$/;

/** `empty` is a file to show in place of covered ones: a program that reads one as its settings must not fail. */
export function inspectMachine(env: Environment, scratch: string, empty: string): Machine {
  const home = realPath(env.HOME);
  const toolCache = realPath(env.RUNNER_TOOL_CACHE);
  const temp = realPath(env.RUNNER_TEMP);
  const tooWide = [...TOO_WIDE, ...(home ? TOO_WIDE_IN_HOME.map((folder) => join(home, folder)) : [])];
  const closed = closedPaths(env, scratch);
  const system = SYSTEM.filter((path) => existsSync(path));
  const roots = new Set(system.filter((path) => !lstatSync(path).isSymbolicLink()));
  const links = system.filter((path) => !roots.has(path));

  const admit = (given: string | undefined): string | undefined => {
    const path = realPath(given);
    if (!path || tooWide.some((wide) => within(path, wide))) return undefined;
    // A self-hosted runner keeps its tool cache inside its own folder, and some actions install in the temporary one.
    const isInTemp = temp !== undefined && path !== temp && within(temp, path);
    const excused = (folder: string): boolean =>
      (isInTemp && within(folder, temp)) ||
      (toolCache !== undefined && folder !== toolCache && within(folder, toolCache) && within(toolCache, path));
    if ([...closed, ...NO_TOOLCHAINS].some((folder) => within(folder, path) && !excused(folder))) return undefined;
    roots.add(path);
    return path;
  };
  const admitAll = (list = ""): string[] => [...new Set(list.split(":").flatMap((entry) => admit(entry) ?? []))];

  const path = admitAll(`${env.PATH}:/usr/local/bin:/usr/bin:/bin`);
  const hidden = [...closed, ...(home && home !== "/" ? [home] : [])];
  const shown = (one: string): boolean => [...roots].some((root) => within(root, one));
  const show = (given: string): boolean => {
    const real = realPath(given);
    const isSeen = real !== undefined && shown(real) && !hidden.some((folder) => within(folder, real));
    return isSeen || admit(real) !== undefined;
  };
  showInstallations(path, { show, home, temp });
  const stores = TOOL_STORES.flatMap((store) => {
    const source = admit(store.variables.map((name) => env[name]).find(Boolean) ?? (home && join(home, store.path)));
    return source ? [{ ...store, source }] : [];
  });
  const passed: Record<string, string> = {};
  for (const [name, value] of Object.entries(env)) {
    const kept = PLAIN_VARIABLE.test(name)
      ? value
      : TOOLCHAIN_VARIABLE.test(name)
        ? admit(value)
        : SEARCH_VARIABLES.includes(name) && admitAll(value).join(":");
    if (kept) passed[name] = kept;
  }

  const secret = [...privateFiles("/etc", 3), ...[...roots].flatMap(credentialsIn)];
  const covered = [...new Set([...hidden, ...secret])].filter(shown);
  const covers = covered
    .filter((one) => !covered.some((other) => other !== one && other !== home && within(other, one)))
    .map((at): Layer => (statSync(at).isDirectory() ? { kind: "blank", at } : readOnly(at, empty)));
  const layers = [
    ...links.map((at): Layer => ({ kind: "link", at, to: readlinkSync(at) })),
    ...[...roots, ...ownNode()].map((root) => readOnly(root)),
    ...covers,
  ];
  return { layers, env: passed, path, stores, covered };
}

/** The Node.js that runs Towpath also runs the forwarder and some agents. On a runner it lies in the runner's folder. */
function ownNode(): string[] {
  return [process.execPath, realPath(join(process.execPath, "../../lib")) ?? []].flat();
}

/** The job's and the runner's own files. */
function closedPaths(env: Environment, scratch: string): string[] {
  const named = [
    scratch,
    env.RUNNER_TEMP,
    env.RUNNER_WORKSPACE,
    env.GITHUB_WORKSPACE,
    env.RUNNER_TEMP && join(env.RUNNER_TEMP, "../_actions"),
    env.GITHUB_ENV && dirname(env.GITHUB_ENV),
    env.GITHUB_EVENT_PATH,
    env.DOCKER_HOST?.replace(/^unix:\/\//, ""),
    env.SSH_AUTH_SOCK,
    // The provisioner of GitHub's hosted runners.
    "/opt/hca",
    "/opt/runner",
    /^(.+)\/externals\/node\w+\/bin\/node$/.exec(process.execPath)?.[1],
    ...ancestors(realPath(env.RUNNER_TEMP) ?? "/").filter((folder) => existsSync(join(folder, ".runner"))),
  ];
  return named.flatMap((path) => realPath(path) ?? []);
}

function ancestors(path: string): string[] {
  return path === "/" ? [] : [path, ...ancestors(dirname(path))];
}

function entriesOf(folder: string): [string, Dirent][] {
  return listEntries(folder)
    .filter((entry) => !entry.isSymbolicLink())
    .map((entry) => [join(folder, entry.name), entry]);
}

function credentialsIn(root: string): string[] {
  return [root, join(root, "etc")]
    .flatMap((folder) => (realPath(folder) === folder ? entriesOf(folder) : []))
    .filter(([, entry]) => entry.isSocket() || CREDENTIALS.test(entry.name))
    .map(([path]) => path);
}

/** The user inside owns what the job's user owns, so a job that runs as root would show /etc/shadow. */
function privateFiles(folder: string, depth: number): string[] {
  return entriesOf(folder).flatMap(([path, entry]) => {
    const mode = lstatSync(path, { throwIfNoEntry: false })?.mode ?? constants.S_IROTH;
    if (!(mode & constants.S_IROTH) || CREDENTIALS.test(entry.name)) return permitted(path, constants.R_OK) ? path : [];
    return entry.isDirectory() && depth > 1 ? privateFiles(path, depth - 1) : [];
  });
}
