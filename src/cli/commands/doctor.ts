import { plural } from "../../github/render/view.js";
import { examine } from "../../setup/doctor/examine.js";
import type { DoctorFinding } from "../../setup/doctor/finding.js";
import { checkoutAround } from "../../setup/install/checkout.js";
import type { CliContext } from "../context.js";
import { whereOf } from "../target.js";
import { indent, say, sayJson, tell } from "../terminal.js";

const MARKS = { ok: "ok", warn: "WARN", fail: "FAIL", unknown: "?" };

export async function doctor(
  cli: CliContext,
  options: { repo?: string; test: boolean; json?: boolean },
): Promise<number> {
  const { root, origin } = checkoutAround(cli.root, cli.env);
  const where = whereOf({ ...cli, root });
  const findings: DoctorFinding[] = [];
  for await (const finding of examine({ ...options, root, origin, where, env: cli.env, log: tell })) {
    findings.push(finding);
    if (!options.json) say(describe(finding));
  }
  const count = (wanted: DoctorFinding["status"]): number => findings.filter(({ status }) => status === wanted).length;
  if (options.json) sayJson({ findings });
  else
    say(`\n${plural(count("fail"), "failure")}, ${plural(count("warn"), "warning")}, ${count("unknown")} not known.`);
  return count("fail") > 0 ? 1 : 0;
}

function describe(finding: DoctorFinding): string {
  const line = `${MARKS[finding.status].padEnd(5)} ${finding.check}: ${finding.message}`;
  if (finding.status === "ok") return line;
  return `${line}\n${indent([finding.detail?.trimEnd(), `Fix: ${finding.fix}`].filter(Boolean).join("\n"), "      ")}`;
}
