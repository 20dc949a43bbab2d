import { CONFIG_PATH } from "../config/config.js";
import type { InitResult } from "../setup/install/init.js";
import { oneLine, table } from "./terminal.js";

const LABELS = { job: "Job:", toolchain: "Toolchain:", service: "Service:", setup: "Set-up:", test: "Tests:" };
const WIDTH = 80;

/** What `init` took from which file, what it left out, and the settings that follow. One text for each section. */
export function describeDetected({ detected, isFirst, followsCi }: InitResult): string[] {
  const { ci, withheld, needs } = detected;
  const isForJob = (as: string): boolean => as === "toolchain" || as === "service";
  const taken = ci.taken.filter(({ as }) => (isForJob(as) ? followsCi : isFirst));
  const leftOut = isFirst ? [...ci.leftOut, ...withheld] : [];
  const sections = [...new Set([...taken, ...leftOut].map(({ file }) => file))].map((file) => {
    const rows = [
      ...taken.filter((one) => one.file === file).map(({ as, what }) => [`  ${LABELS[as]}`, shorten(what)]),
      ...leftOut
        .filter((one) => one.file === file)
        .map(({ what, why }) => ["  Left out:", `${shorten(what)} (${why})`]),
    ];
    return `From ${file}\n${table([...new Map(rows.map((row) => [row.join(), row])).values()])}`;
  });
  if (!isFirst) return sections;
  if (ci.checks.length === 0)
    sections.push("No tests could be taken from CI, so the commands come from the project's files.");
  const { agent, methods, setup, test, hosts, ports, env, secrets, needless } = detected;
  const always = { Agent: [agent], Specs: methods, "Set-up": setup, Tests: test ? [test] : [], Hosts: hosts };
  const others = {
    Ports: ports,
    Variables: Object.keys(env),
    "Set-up's secrets": secrets.setup,
    "Tests' secrets": secrets.test.length > 0 ? [`${secrets.test.join("; ")} (an agent's code can read them)`] : [],
    "Submodules' token": secrets.submodules ? [secrets.submodules] : [],
    "Not checked out": needless,
    Checks: needs ? [`the project's own CI, since the tests need ${needs}`] : [],
  };
  const rows = [...Object.entries(always), ...Object.entries(others).filter(([, found]) => found.length > 0)];
  const settings = table(rows.map(([name, found]) => [`  ${name}:`, oneLine(found.join("; ")) || "none found"]));
  return [...sections, `For ${CONFIG_PATH}\n${settings}`];
}

function shorten(text: string): string {
  const line = oneLine(text);
  return line.length > WIDTH ? `${line.slice(0, WIDTH - 1)}…` : line;
}
