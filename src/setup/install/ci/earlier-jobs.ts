import { posix } from "node:path";
import type { CiJob, CiStep } from "./jobs.js";

/** A job that unpacks one of these tests a package, and one that reads the others only reports. */
const NO_BUILD = /\.(whl|tgz|tar|gem|nupkg|zip)\b|cov|report|result/i;

export function isDownload({ uses }: CiStep): boolean {
  return uses?.startsWith("actions/download-artifact@") ?? false;
}

/** Where a job takes over what another job built, puts the steps that built it. */
export function addEarlierJobs(jobs: CiJob[]): CiJob[] {
  return jobs.map((job) => {
    const unpacks = job.steps.some(({ run = "" }) => /\.(whl|tgz|tar|gem|nupkg)\b/.test(run));
    const steps = job.steps.flatMap((step) => {
      for (const other of unpacks ? [] : jobs.filter(({ id }) => job.after.includes(id))) {
        const index = other.steps.findIndex((saving) => handsOver(saving, step));
        if (index < 0) continue;
        // actions/cache saves when its job ends.
        const building = isDownload(step) ? other.steps.slice(0, index) : other.steps;
        return building
          .filter((one) => !job.steps.some((own) => isSameStep(own, one)))
          .map((one) => ({ ...one, env: { ...other.env, ...one.env } }));
      }
      return step;
    });
    return { ...job, steps };
  });
}

function isSameStep(one: CiStep, other: CiStep): boolean {
  return one.uses === other.uses && one.run === other.run && one.folder === other.folder;
}

function handsOver({ uses = "", inputs: saved }: CiStep, loading: CiStep): boolean {
  const { name, key, path = "." } = loading.inputs;
  if (!saved.path || NO_BUILD.test(saved.path)) return false;
  // A key that names the commit is for one run's files, not for packages that are kept between runs.
  if (uses.startsWith("actions/cache")) return key === saved.key && /HEAD/.test(key ?? "");
  const isInPlace = saved.path.split("\n").every((one) => !posix.relative(path, one.trim() || path).startsWith(".."));
  return uses.startsWith("actions/upload-artifact@") && isDownload(loading) && name === saved.name && isInPlace;
}
