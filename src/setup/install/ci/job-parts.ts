import { isUnresolved } from "./expressions.js";
import type { JobPlan } from "./job-plan.js";
import { type CiService, listPorts } from "./jobs.js";
import { getActionName, type ToolchainStep } from "./known-actions.js";
import type { CiReading } from "./read-ci.js";

/** Agents can reach a service, and through such a one they could leave the sandbox. */
const REACHES_RUNNER = /--privileged|--cap-add|--(net|network|pid)[ =]host|(^|\s)(-v|--volume|--mount)\b|\bdind\b/;

export function addToolchains({ steps, ports, taken }: CiReading, plan: JobPlan): void {
  const identify = (step: ToolchainStep): string =>
    "run" in step ? step.run : getActionName(step.uses).replace(/.*(rust|actions-rs\/toolchain).*/, "rust");
  const earlier = [...steps];
  for (const { file, step } of plan.toolchains) {
    const same = earlier.find((other) => identify(other) === identify(step));
    if (same && "uses" in same && "uses" in step && !same.uses.includes("install-action")) {
      // The first job's version stands, with the components that any job needs.
      const components = new Set([same, step].flatMap((one) => one.with?.components?.split(/[\s,]+/) ?? []));
      if (step.uses.endsWith("@clippy")) components.add("clippy");
      if (components.size > 0) same.with = { ...same.with, components: [...components].join(", ") };
    } else if (!steps.some((other) => JSON.stringify(other) === JSON.stringify(step))) {
      steps.push(structuredClone(step));
      const versions =
        "uses" in step ? Object.entries(step.with ?? {}).filter(([key]) => /version|toolchain|sdk/.test(key)) : [];
      const what =
        "run" in step ? step.run : [getActionName(step.uses), ...versions.map(([, value]) => value)].join(" ");
      taken.push({ file, what, as: "toolchain" });
    }
  }
  ports.push(...plan.ports.filter((port) => !ports.includes(port)));
}

export function addServices(reading: CiReading, { job }: JobPlan): void {
  const { file } = job;
  for (const [name, service] of Object.entries(job.services)) {
    const ports = listPorts(service).map(({ outer }) => outer);
    if (name in reading.services || ports.some((port) => reading.ports.includes(port))) continue;
    const why = findServiceProblem(service, ports);
    if (why) {
      reading.leftOut.push({ file, what: `service ${name}`, why });
      reading.needs ??= `the service ${name}`;
      continue;
    }
    reading.services[name] = service;
    reading.ports.push(...ports);
    reading.taken.push({ file, what: `${name} (${service.image}) on port ${ports.join(", ")}`, as: "service" });
  }
}

function findServiceProblem(service: CiService, ports: number[]): string | undefined {
  if (isUnresolved(JSON.stringify(service))) return "it needs a value that only CI has";
  if (REACHES_RUNNER.test(`${service.options} ${service.image}`)) return "it has access to the runner";
  const isReachable = ports.length > 0 && ports.every((port) => port >= 1024 && port <= 65535);
  return isReachable ? undefined : "the sandbox reaches only published ports from 1024 up";
}
