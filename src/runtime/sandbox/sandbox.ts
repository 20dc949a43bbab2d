import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { CONFIG_PATH, type Config } from "../../config/config.js";
import { ProblemError } from "../../problem.js";
import { removeEntry } from "../folders/entries.js";
import { type Box, MAX_OUTPUT_BYTES, type Program, type ProgramResult, type UserFolders } from "../process/box.js";
import { type Environment, realPath } from "../process/paths.js";
import { runProcess } from "../process/process.js";
import { findBubblewrap, liftAppArmorLimit, unavailable } from "./bubblewrap.js";
import { addProxy, openGateway } from "./gateway.js";
import { type Layer, mountArguments, readOnly, writable } from "./layers.js";
import { inspectMachine, type Machine } from "./machine.js";
import { masks } from "./masks.js";
import {
  behindForwarder,
  linkInstalled,
  listUserLayers,
  PROGRAM_FOLDER,
  prepareRuntimeFiles,
  USER_ID,
} from "./runtime-files.js";
import { addMissingStores } from "./tool-stores.js";

export interface SandboxOptions {
  /** The job's environment. Only listed variables go into the sandbox. */
  env: Environment;
  /** A private folder, which the box may share with the rest of Towpath. */
  scratch: string;
  network: Config["network"];
  log(line: string): void;
}

interface Ground {
  bwrap: string;
  folder: string;
  machine: Machine;
  /** Those that programs have been in, and that may hold links which lead anywhere. */
  homes: Set<string>;
  /** The usual HOME of each program that is running, by the program's own folder. */
  running: Map<string, string>;
  /** For programs that bring none of their own. */
  userFolders: UserFolders;
  layers: Layer[];
  env: Record<string, string>;
}

/** bubblewrap always sets no-new-privileges. When its first process goes, the kernel ends the whole PID namespace. */
const ISOLATION = [
  ...["--unshare-all", "--unshare-user", "--uid", USER_ID, "--gid", USER_ID, "--cap-drop", "ALL"],
  ...["--new-session", "--die-with-parent", "--proc", "/proc", "--dev", "/dev"],
];

export function createSandbox(options: SandboxOptions): Box {
  let folder: string | undefined;
  let prepared: Promise<Ground> | undefined;

  const build = async (): Promise<Ground> => {
    refuseLowPorts(options.network.ports);
    const bwrap = await findBubblewrap(options);
    mkdirSync(options.scratch, { recursive: true });
    folder = mkdtempSync(resolve(options.scratch, "box-"));
    const empty = join(folder, "empty");
    writeFileSync(empty, "");
    const machine = inspectMachine(options.env, options.scratch, empty);
    const ground = {
      bwrap,
      folder,
      machine,
      homes: new Set<string>(),
      running: new Map<string, string>(),
      ...prepareRuntimeFiles(machine, folder),
    };
    await probe(ground, options);
    return ground;
  };
  const ground = (): Promise<Ground> => {
    prepared ??= build();
    return prepared;
  };

  return {
    sandboxed: true,
    prepare: async () => void (await ground()),
    run: async (program) => enter(await ground(), options, program),
    shell: async (program) =>
      enter(await ground(), options, { ...program, argv: ["/bin/sh", `${PROGRAM_FOLDER}/step.sh`] }, program.script),
    async close() {
      await prepared?.catch(() => {});
      if (folder) await removeEntry(folder);
    },
  };
}

/** Listening on one takes a capability, and nothing in the sandbox has any. */
function refuseLowPorts(ports: readonly number[]): void {
  const low = ports.find((port) => port < 1024);
  if (low === undefined) return;
  throw new ProblemError({
    code: "sandbox.port",
    message: `The sandbox cannot forward port ${low}, because it is below 1024.`,
    next: `Publish the service on a higher port, and list that under \`network.ports\` in ${CONFIG_PATH}.`,
  });
}

async function probe(ground: Ground, options: SandboxOptions): Promise<void> {
  const attempt = (): Promise<ProgramResult> =>
    enter(ground, options, {
      argv: ["/bin/sh", "-c", `test "$(id -u)" = ${USER_ID} && grep -q '^NoNewPrivs:.1' /proc/self/status`],
      folder: mkdtempSync(join(ground.folder, "probe-")),
      env: {},
      timeoutSeconds: 60,
      maxOutputBytes: MAX_OUTPUT_BYTES,
      signal: new AbortController().signal,
    });
  let result = await attempt();
  if (result.exitCode !== 0 && (await liftAppArmorLimit(options))) result = await attempt();
  if (result.exitCode !== 0) throw unavailable("The sandbox cannot start on this runner.", result.stderr);
}

async function enter(
  ground: Ground,
  { env: job, network }: SandboxOptions,
  program: Program,
  script?: string,
): Promise<ProgramResult> {
  const { home, userFolders = ground.userFolders } = program;
  const open = program.network === "open";
  const own = mkdtempSync(join(ground.folder, "program-"));
  if (script !== undefined) writeFileSync(join(own, "step.sh"), script);
  const { stores, covered } = ground.machine;
  // A program that runs in this HOME could put a link in the way meanwhile.
  if (![...ground.running.values()].includes(userFolders.home)) addMissingStores(userFolders.home, stores, covered);
  if (home && !ground.homes.has(home)) {
    ground.homes.add(home);
    linkInstalled(userFolders, home);
  }
  const gateway = open
    ? undefined
    : await openGateway(
        own,
        [...network.hosts, ...(program.hosts ?? [])],
        [...network.ports, ...(program.ports ?? [])],
      );
  ground.running.set(own, userFolders.home);
  try {
    // As arguments: in bubblewrap's own environment, a step's LD_PRELOAD would act outside the sandbox.
    const ownEnv = open ? { ...jobProxy(job), ...program.env } : addProxy(program.env);
    const env = { ...ground.env, ...(home && { HOME: home }), ...ownEnv };
    const argv = [
      ground.bwrap,
      ...ISOLATION,
      ...(open ? ["--share-net"] : []),
      ...mountArguments([
        ...ground.layers,
        ...listUserLayers(userFolders),
        readOnly(PROGRAM_FOLDER, own),
        ...layersOf(program),
        ...masks(program, own),
      ]),
      ...Object.entries(env).flatMap((pair) => ["--setenv", ...pair]),
      ...["--remount-ro", "/", "--chdir", resolve(program.folder), "--"],
      ...(gateway ? behindForwarder(gateway.ports, program.argv) : program.argv),
    ];
    const result = await runProcess({ ...program, argv, cwd: "/", env: {} });
    return { ...result, blockedHosts: [...(gateway?.blocked ?? [])] };
  } finally {
    ground.running.delete(own);
    gateway?.close();
    rmSync(own, { recursive: true, force: true });
  }
}

function layersOf(program: Program): Layer[] {
  const folder = resolve(program.folder);
  const resolver = program.network === "open" ? realPath("/etc/resolv.conf") : undefined;
  const former = program.userFolders?.formerFolder;
  return [
    { kind: "bind", at: folder, from: folder, writable: !program.readOnly || !!program.disposable, untrusted: true },
    ...(former ? linkFormerFolder(former, folder) : []),
    ...(program.home ? [writable(program.home)] : []),
    ...(resolver ? [readOnly(resolver)] : []),
    ...(program.mounts ?? []).map((mount) => (mount.writable ? writable : readOnly)(resolve(mount.path))),
  ];
}

/** The link is made in a folder of its own, since its path may lie in /tmp, which outlasts the program. */
function linkFormerFolder(former: string, folder: string): Layer[] {
  return [
    { kind: "blank", at: dirname(former) },
    { kind: "link", at: former, to: folder },
  ];
}

/** The proxy that a self-hosted runner needs to reach anything, unless its address holds a password. */
function jobProxy(env: Environment): Record<string, string> {
  const settings = Object.entries(env).filter(([name, value]) => /^(https?|no)_proxy$/i.test(name) && value);
  return Object.fromEntries(settings.flatMap(([name, value = ""]) => (value.includes("@") ? [] : [[name, value]])));
}
