import { createHash } from "node:crypto";
import type { HostedRepository } from "../local-github/hosted-repository.js";

const hash = (content: string) => createHash("sha256").update(content).digest("hex");

export const pointTo = (content: string) =>
  `version https://git-lfs.github.com/spec/v1\noid sha256:${hash(content)}\nsize ${content.length}\n`;

/** As a person's git would. Returns the pointer. */
export function putInLfs(repo: HostedRepository, content: string) {
  repo.lfsObjects.set(hash(content), Buffer.from(content));
  return pointTo(content);
}
