import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { writeFiles } from "../../../src/runtime/agents/call-folder.js";
import { startJob } from "./job.js";

const onLinux = process.platform === "linux" ? test : test.skip;

/** A job whose PATH has only these programs, so that nothing of the machine's is installed or changed. */
function jobWith(programs: Record<string, string>) {
  return startJob({
    env(root) {
      const scripts = Object.entries({ sudo: 'shift; exec "$@"', ...programs });
      const files = scripts.map(([name, text]) => [name, `#!/bin/sh\nroot=${root}\n${text}\n`]);
      for (const path of writeFiles(join(root, "bin"), Object.fromEntries(files))) chmodSync(path, 0o755);
      return { PATH: join(root, "bin") };
    },
  });
}

onLinux.each([
  ["cannot be installed", { "apt-get": "echo no network >&2; exit 100" }, "no network"],
  ["cannot start", { bwrap: "echo no namespaces >&2; exit 1" }, "no namespaces"],
])("nothing runs when bubblewrap %s", async (_, programs, detail) => {
  const job = jobWith(programs);

  await expect(job.shell("true")).rejects.toMatchObject({ problem: { code: "sandbox.unavailable", detail } });
  await job.stop();
});

onLinux("bubblewrap is installed once, and the package lists are updated only if they must be", async () => {
  const job = jobWith({
    "apt-get": `echo "$4" >>$root/calls
      [ "$4" = update ] && : >$root/updated && exit
      [ -e $root/updated ] && /bin/cp $root/bin/installed $root/bin/bwrap`,
    installed: "exit 0",
  });

  await Promise.all([job.box.prepare(), job.box.prepare()]);

  expect(readFileSync(join(job.root, "calls"), "utf8")).toBe("install\nupdate\ninstall\n");
  await job.stop();
});

test("a port that cannot be forwarded is named", async () => {
  const job = startJob({ config: { network: { hosts: [], ports: [5432, 80] } } });

  await expect(job.box.prepare()).rejects.toThrow("port 80");
  await job.stop();
});
