import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { COMMITTER, COMMITTER_VARIABLE, SIGNING_KEY_SECRET } from "../../config/committer.js";
import { ProblemError } from "../../problem.js";
import { type Env, Git } from "./git.js";

/** A key with a passphrase fails at once, instead of waiting for someone to type it. */
const NO_PROMPT = { SSH_ASKPASS: "false", SSH_ASKPASS_REQUIRE: "force" };

/** The job's private SSH key. ssh-keygen takes one only with Unix line ends, and a pasted secret loses the last. */
export function signingKeyIn(env: Env): string | undefined {
  const key = env[SIGNING_KEY_SECRET]?.replaceAll("\r", "").trim();
  return key ? `${key}\n` : undefined;
}

/** The key's lines, for masking. Its first two, its last and any short one are shared with other keys. */
export function signingSecretsIn(env: Env): string[] {
  return (signingKeyIn(env)?.split("\n").slice(2) ?? []).filter((line) => /^[\w+/=]{40,}$/.test(line));
}

/** Signs each commit that it makes. The key is a file only meanwhile, and outside the objects that a sandbox is shown. */
export class SigningGit extends Git {
  constructor(
    dir: string,
    private readonly jobEnv: Env,
    private readonly key: string,
  ) {
    super(dir, jobEnv);
  }

  override async commit(tree: string, parents: readonly string[], message: string): Promise<string> {
    const [, name, email] = COMMITTER.exec(this.jobEnv[COMMITTER_VARIABLE] ?? "") ?? [];
    if (!name) {
      throw new ProblemError({
        code: "signing.no-committer",
        message: `${SIGNING_KEY_SECRET} is set, but ${COMMITTER_VARIABLE} does not name the key's owner.`,
        next: 'Run `towpath init --committer "Name <email>"`, and commit the result.',
      });
    }
    const folder = mkdtempSync(join(this.dir, "signing-"));
    try {
      writeFileSync(join(folder, "key"), this.key, { mode: 0o600 });
      const args = ["commit-tree", `--gpg-sign=${join(folder, "key")}`, `${tree}^{tree}`];
      const author = { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email };
      const { code, stdout, stderr } = await this.attempt(
        ["-c", "gpg.format=ssh", ...args, ...parents.flatMap((parent) => ["-p", parent])],
        { input: message, env: { ...author, GIT_COMMITTER_NAME: name, GIT_COMMITTER_EMAIL: email, ...NO_PROMPT } },
      );
      if (code === 0) return stdout.trim();
      throw new ProblemError({
        code: "signing.failed",
        message: "A commit could not be signed.",
        next: `Set the secret ${SIGNING_KEY_SECRET} to a whole private SSH key that has no passphrase.`,
        detail: stderr,
      });
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
  }
}
