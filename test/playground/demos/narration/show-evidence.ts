import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { ROOT } from "../../stage.js";
import type { Narrator } from "./narrator.js";

/** Prints the branch's commits, then what the command line makes of a fresh clone. Throws unless the evidence holds. */
export async function showEvidence({ story }: Narrator, spec: string) {
  const { head } = await story.pull();
  const cwd = join(story.stage.folder, "checked");
  const env = { PATH: process.env.PATH };
  execFileSync("git", ["clone", "--quiet", "--branch", head.ref, story.stage.repo.gitDir, cwd], { env });
  console.log(
    `\nThe commits\n${story.git("log", "--reverse", "--format=  %h %s", `main..${head.sha}`).replace(/^\s*/, "  ")}`,
  );
  for (const command of ["report", "verify"]) {
    console.log(`\n$ towpath ${command} --feature ${spec}`);
    execFileSync(process.execPath, [join(ROOT, "dist/cli/towpath.cjs"), command, "--feature", spec], {
      cwd,
      env,
      stdio: "inherit",
    });
  }
}
