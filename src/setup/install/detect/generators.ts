import { parse as parseJson } from "jsonc-parser";
import type { Part } from "./commands.js";
import type { Tree } from "./tree.js";

/** The commands that write a part's generated code, where a fresh clone would lack it. */
export function detectGenerators(project: Tree, { stack, folder, setup }: Part): string[] {
  const { has, text } = project.enter(folder);
  const ignored = `${project.text(".gitignore")}\n${text(".gitignore")}`.replace(/^#.*/gm, "");
  const ignoresGenerated = /generated|\bgen\b|\.g\.dart|\.freezed\.|\.pb\.go|_templ\.go/.test(ignored);
  if (stack === "dart" && ignoresGenerated && text("pubspec.yaml").includes("build_runner"))
    return ["dart run build_runner build --delete-conflicting-outputs"];
  if (stack === "go" && ignoresGenerated) return ["go generate ./..."];
  if (stack !== "node") return [];
  const scripts = Object(parseJson(text("package.json"))?.scripts);
  const tool = /^(corepack yarn|yarn|pnpm|bun) /.exec(setup.at(-1) ?? "")?.[1] ?? "npm";
  const script =
    ignoresGenerated && ["codegen", "generate"].find((name) => scripts[name] && !/\bnux[it]\b/.test(scripts[name]));
  if (script) return [`${tool} run ${script}`];
  return has("prisma/schema.prisma") ? ["npx prisma generate"] : [];
}
