import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { styleText } from "node:util";
import { CATALOG_FILES } from "../../scripted/catalog-files.js";
import type { Walkthrough } from "../../scripted/walkthroughs.js";
import type { Stage, StageOptions } from "../../stage.js";
import { isStatusComment, Story } from "../../story.js";

const paint = (style: Parameters<typeof styleText>[0], text: string) =>
  process.stdout.isTTY ? styleText(style, text) : text;
const ICONS: Record<string, string> = { success: "✅", pending: "🟡", failure: "❌", error: "❌" };

/** A comment as a terminal shows it best: no markers or addresses, and folded parts left folded. */
function plain(body: string) {
  return body
    .replace(/<details><summary>(.*?)<\/summary>[\s\S]*?<\/details>/g, "▸ $1")
    .replace(/<\/?sub>|<!--.*?-->|\u2060|\*\*|^### /gm, "")
    .replace(/\[([^\]]*)\]\((?:http|\.\.\/)[^)]*\)/g, "$1")
    .replace(/\n{2,}/g, "\n")
    .trim();
}

/** Plays a story on the local GitHub, and prints the conversation and the checks as they happen. */
export class Narrator {
  #story?: Story;
  #shown = 0;

  constructor(private readonly start: (options?: StageOptions) => Promise<Stage>) {}

  async #stage(options?: StageOptions) {
    const stage = await this.start(options);
    stage.liftRateLimits();
    return stage;
  }

  get story() {
    if (!this.#story) throw new Error("The demo has not opened its issue yet.");
    return this.#story;
  }

  async open(issue: { title: string; body: string }, label: string, options?: StageOptions) {
    this.#story = await Story.open(await this.#stage(options), issue);
    const request = issue.body.replace(/\s*\[\[.*?\]\]/g, "");
    await this.act("writer", `opens issue #1, "${issue.title}", and labels it ${label}`, request, () =>
      this.story.label(label),
    );
  }

  /** Plays it on the playground's own sample. */
  async walkThrough({ issue, label, replies }: Walkthrough) {
    await this.open(issue, label, { files: CATALOG_FILES });
    for (const reply of replies) await this.say(reply);
  }

  async openPull(branch: string, files: Record<string, string>) {
    this.#story = await Story.onPull(await this.#stage(), branch, files);
    await this.act("writer", "opens pull request #1", Object.values(files).join("").trim(), async () => {});
  }

  say(body: string, by = "writer") {
    return this.act(by, "comments", body, () => this.story.say(body, by));
  }

  async act(by: string, what: string, text: string, action: () => Promise<unknown>) {
    console.log(`\n${paint(["bold", "cyan"], by)} ${what}\n${text.replace(/^/gm, "  │ ")}`);
    await action();
    const { story } = this;
    for (const { id, user, body = "" } of await story.comments()) {
      if (id <= this.#shown || user?.type !== "Bot" || isStatusComment(body)) continue;
      this.#shown = id;
      console.log(`\n${paint(["bold", "green"], "towpath")} comments\n${plain(body).replace(/^/gm, "  │ ")}`);
    }
    const [pull] = await story.pulls();
    const checks = Object.entries(pull ? await story.checks() : {}).map(([name, state]) => `${ICONS[state]} ${name}`);
    const place = pull ? `pull request #${pull.number}${pull.draft ? " (draft)" : ""}` : "no pull request yet";
    console.log(
      `\n  ${paint("dim", [place, ...(await story.labels())].join(" · "))}\n  ${checks.join("  ")}`.trimEnd(),
    );
  }

  /** Fails unless the roll-up is green and the delivered branch passes the project's own tests. */
  async finish() {
    const { story } = this;
    const { head } = await story.pull();
    if ((await story.checks()).towpath !== "success") throw new Error("The roll-up is not green.");
    console.log(`\n${paint("bold", "The status comment")}\n${plain(await story.status()).replace(/^/gm, "  │ ")}`);
    console.log(`\n${paint("bold", `The sample project's tests, on a fresh clone of ${head.ref}`)}`);
    const cwd = join(story.stage.folder, "delivered");
    const env = { PATH: process.env.PATH };
    execFileSync("git", ["clone", "--quiet", "--branch", head.ref, story.stage.repo.gitDir, cwd], { env });
    execFileSync(process.execPath, ["--test", "--test-reporter=spec"], { cwd, env, stdio: "inherit" });
    console.log(`
${paint("bold", "What was real:")} ${"app" in story.stage ? "the App's server; " : ""}the built action, started in an empty folder for each of ${story.jobs().length} jobs by the shipped workflow
files; git, with the work branch and the hidden branch; and the project's tests.
${paint("bold", "What was simulated:")} GitHub and its runners, by a server on this machine; the people; and the agent, by a script
with canned answers and no model. The sandbox was off.`);
  }

  async stop() {
    await this.#story?.stage.stop();
  }
}
