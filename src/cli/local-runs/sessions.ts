import { randomUUID } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import type { Sessions } from "../../runtime/agents/agent.js";
import { readIfPresent } from "../../runtime/journal/folder-files.js";

/** Agent sessions hold transcripts, so only their owner may read the files. */
export function localSessions(folder: string): Sessions {
  return {
    async save(session) {
      const name = `${randomUUID()}.json`;
      await mkdir(folder, { recursive: true, mode: 0o700 });
      await writeFile(join(folder, name), JSON.stringify(session), { mode: 0o600 });
      return name;
    },
    async load(name) {
      const text = readIfPresent(join(folder, basename(name)));
      return text === undefined ? undefined : JSON.parse(text);
    },
  };
}
