import { posix } from "node:path";
import { quote } from "shlex";
import type { Commands } from "./commands.js";
import type { Tree } from "./tree.js";

export function detectDotnet(tree: Tree): Commands | undefined {
  const found = [...tree.named(/\.slnx?$/), ...tree.named(/\.[cf]sproj$/)];
  const [first] = found;
  if (!first) return undefined;
  // With several such files in a folder, dotnet wants to be told which.
  const file = found.length > 1 ? ` ${quote(first)}` : "";
  const setup = [`dotnet restore${file}`];
  const isSolution = first.includes(".sln");
  // `dotnet test` passes on a project that has no tests.
  if (!isSolution && !/test|xunit/i.test(tree.text(first))) return { setup };
  const projects = (isSolution ? (tree.text(first).match(/[^"]+\.[cf]sproj(?=")/g) ?? []) : [first])
    .map((path) => path.replaceAll("\\", "/"))
    .filter((path) => /tests?\.[cf]sproj$/i.test(path) || /Test\.Sdk|xunit|nunit|mstest/i.test(tree.text(path)))
    .map((path) => ({ path, targets: listTargets(tree, path) }));
  if (!projects.some(({ targets }) => targets.some(needsWindows))) return { setup, test: `dotnet test${file}` };
  const tests = projects.flatMap(({ path, targets }) => {
    if (!targets.some(needsWindows)) return `dotnet test ${quote(path)}`;
    const newest = targets.findLast((target) => !needsWindows(target));
    return newest ? `dotnet test ${quote(path)} --framework ${newest}` : [];
  });
  return { setup, test: tests.join(" && ") || undefined };
}

/** A project's target frameworks, oldest first. It may inherit them from a folder above. */
function listTargets({ text }: Tree, project: string): string[] {
  const inherited = ["..", "../..", "../../.."].map((up) => posix.join(project, up, "Directory.Build.props"));
  const lists = [project, ...inherited].map((path) => text(path).match(/<TargetFrameworks?[ >][^<]*/g));
  const listed = lists.find(Boolean)?.join() ?? "";
  return (listed.match(/\bnet\d[\w.-]*/g) ?? []).sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
}

/** Such as `net48`, the .NET Framework. */
function needsWindows(target: string): boolean {
  return /^net\d+$|-windows/.test(target);
}
