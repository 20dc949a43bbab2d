import { mkdirSync, mkdtempSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { removeEntry } from "../../src/runtime/folders/entries.js";
import { ACTION_CODE, ACTION_FOLDER } from "../../src/setup/install/layout.js";
import { ROOT, TOOLS } from "../playground/stage.js";
import { linkAction } from "../scenarios/linked-action.js";
import { jobPath, tool } from "./tools.js";

export const HOME = "/home/runner";
export const TEMP = `${HOME}/work/_temp`;
export const TOOL_CACHE = "/opt/hostedtoolcache";

/** What actions/runner-images puts in /etc/environment. Some of these folders do not exist there either. */
const IMAGE_PATH = [
  ...["/snap/bin", `${HOME}/.local/bin`, "/opt/pipx_bin", `${HOME}/.cargo/bin`],
  ...[`${HOME}/.config/composer/vendor/bin`, `${HOME}/.dotnet/tools`],
];

/**
 * A machine with the folders of GitHub's Ubuntu image. The action runs on it as the user 1001, without capabilities.
 * Its /home and /opt are folders of the test, and the rest is this machine's.
 */
export class HostedRunner {
  private readonly root = realpathSync(mkdtempSync(join(tmpdir(), "towpath-hosted-")));
  private readonly mounts: string[] = [];
  private readonly path = [...IMAGE_PATH, jobPath()];
  readonly env: Record<string, string> = {
    ...{ HOME, RUNNER_TEMP: TEMP, RUNNER_TOOL_CACHE: TOOL_CACHE, AGENT_TOOLSDIRECTORY: TOOL_CACHE },
    ...{ XDG_CONFIG_HOME: `${HOME}/.config`, PIPX_HOME: "/opt/pipx", PIPX_BIN_DIR: "/opt/pipx_bin" },
  };

  constructor() {
    for (const folder of [TEMP, TOOL_CACHE]) mkdirSync(this.locate(folder), { recursive: true });
    // On GitHub, these lie under /home and /opt themselves.
    const own = [ROOT, TOOLS, join(process.execPath, "../..")].map((path) => realpathSync(path));
    for (const path of own.filter((one) => /^\/(home|opt)\//.test(one))) this.mount(path, path);
  }

  /** Where a path of the runner lies for the test. */
  locate(path: string) {
    return join(this.root, path);
  }

  /** A file that starts with `#!` is a program. */
  write(files: Record<string, string>) {
    for (const [path, text] of Object.entries(files))
      writeFileSync(this.makeParent(path), text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
  }

  link(links: Record<string, string>) {
    for (const [path, target] of Object.entries(links)) symlinkSync(target, this.makeParent(path));
  }

  /** Puts a real tool at a path, without copying it. */
  mount(path: string, from: string) {
    this.mounts.push("--ro-bind", from, path);
  }

  /** As a step does through GITHUB_PATH. */
  addPath(...folders: string[]) {
    this.path.unshift(...folders);
  }

  /** For a stage's `afterInstall`. */
  readonly hostAction = (project: string) => {
    const env = Object.entries({ ...this.env, PATH: this.path.join(":") });
    const options = [
      ...["--unshare-user", "--uid", "1001", "--gid", "1001", "--cap-drop", "ALL", "--die-with-parent"],
      ...["--dev-bind", "/", "/", "--bind", this.locate("/home"), "/home", "--bind", this.locate("/opt"), "/opt"],
      ...this.mounts,
      ...env.flatMap((pair) => ["--setenv", ...pair]),
    ];
    const args = [...options, process.execPath, join(ROOT, "dist/action/index.mjs")];
    linkAction(project);
    writeFileSync(
      join(project, ACTION_FOLDER, ACTION_CODE, "index.mjs"),
      `import { execFileSync } from "node:child_process";
      execFileSync(${JSON.stringify(tool("bwrap"))}, ${JSON.stringify(args)}, { stdio: "inherit" });`,
    );
  };

  remove() {
    return removeEntry(this.root);
  }

  private makeParent(path: string) {
    mkdirSync(dirname(this.locate(path)), { recursive: true });
    return this.locate(path);
  }
}
