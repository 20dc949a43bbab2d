import { existsSync, readFileSync } from "node:fs";
import { ProblemError } from "../../problem.js";
import { MAX_OUTPUT_BYTES } from "../process/box.js";
import { type Environment, findProgram } from "../process/paths.js";
import { type ProcessResult, runProcess } from "../process/process.js";

const APPARMOR_LIMIT = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";

interface Job {
  env: Environment;
  log(line: string): void;
}

export function unavailable(message: string, detail?: string): ProblemError {
  return new ProblemError({
    code: "sandbox.unavailable",
    message,
    next:
      "Run the job on a Linux runner that allows user namespaces and has bubblewrap or passwordless sudo, such as " +
      "`ubuntu-latest` without `container:`. `sandbox: false` runs without one, and lets agents read the job's secrets.",
    ...(detail?.trim() && { detail: detail.trim().slice(-2000) }),
  });
}

/** The path of bubblewrap, which is installed if it is missing. */
export async function findBubblewrap(job: Job): Promise<string> {
  if (process.platform !== "linux") throw unavailable(`The sandbox needs Linux, and this is ${process.platform}.`);
  const present = findProgram("bwrap", job.env.PATH);
  if (present) return present;

  job.log("Installing bubblewrap.");
  const apt = ["apt-get", "-qq", "-o", "DPkg::Lock::Timeout=60"];
  const install = (): Promise<ProcessResult> =>
    asRoot(job, [...apt, "install", "-y", "--no-install-recommends", "bubblewrap"]);
  let result = await install();
  // The image's package lists usually do, and updating them takes longer than the installation.
  if (result.exitCode !== 0) result = await asRoot(job, [...apt, "update"]).then(install);
  const installed = findProgram("bwrap", job.env.PATH);
  if (!installed) throw unavailable("bubblewrap is missing and could not be installed with apt.", result.stderr);
  return installed;
}

/** Ubuntu 24.04 and later give no rights in a new user namespace. Returns whether that limit was lifted just now. */
export async function liftAppArmorLimit(job: Job): Promise<boolean> {
  if (!existsSync(APPARMOR_LIMIT) || readFileSync(APPARMOR_LIMIT, "utf8").trim() === "0") return false;
  job.log("Lifting AppArmor's limit on user namespaces.");
  return (await asRoot(job, ["sysctl", "-w", "kernel.apparmor_restrict_unprivileged_userns=0"])).exitCode === 0;
}

function asRoot({ env }: Job, argv: string[]): Promise<ProcessResult> {
  return runProcess({
    argv: process.getuid?.() === 0 ? argv : ["sudo", "-n", ...argv],
    cwd: "/",
    env: { PATH: env.PATH, DEBIAN_FRONTEND: "noninteractive", http_proxy: env.http_proxy },
    timeoutSeconds: 180,
    maxOutputBytes: MAX_OUTPUT_BYTES,
    signal: new AbortController().signal,
  });
}
