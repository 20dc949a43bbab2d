import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { findProgram, realPath } from "../../../src/runtime/process/paths.js";
import { gate } from "../../scenarios/scene.js";
import { agent, check, describeResults, runInSandbox } from "../../scenarios/shell-agent.js";
import { jobPath } from "../tools.js";

/** Real tests have a network namespace to themselves, and no other test there takes this port. */
const PORT = 5432;
const PASSWORD = "made-up-password-41d8";
const DEBIAN_VERSIONS = "/usr/lib/postgresql";
const NOBODY = 65534;

let folder: string;
let server: ChildProcess | undefined;

function findServerPrograms() {
  const versions = existsSync(DEBIAN_VERSIONS) ? readdirSync(DEBIAN_VERSIONS) : [];
  const path = [...versions.map((version) => join(DEBIAN_VERSIONS, version, "bin")), process.env.PATH].join(":");
  const initdb = realPath(findProgram("initdb", path));
  if (!initdb) throw new Error("PostgreSQL's server is missing. Run .ci/install-tools.");
  return dirname(initdb);
}

beforeAll(async () => {
  const programs = findServerPrograms();
  folder = mkdtempSync(join(tmpdir(), "towpath-postgres-"));
  chmodSync(folder, 0o777);
  writeFileSync(join(folder, "password"), PASSWORD, { mode: 0o644 });
  // PostgreSQL refuses to run as root.
  const options = { cwd: folder, env: {}, ...(process.getuid?.() === 0 && { uid: NOBODY, gid: NOBODY }) };
  const logIn = ["--username=app", "--pwfile=password", "--auth=scram-sha-256"];
  execFileSync(join(programs, "initdb"), ["--no-sync", ...logIn, "data"], options);
  const started = spawn(
    join(programs, "postgres"),
    ["-D", "data", "-h", "127.0.0.1", "-p", `${PORT}`, "-k", ""],
    options,
  );
  server = started;
  await new Promise((resolve, reject) => {
    createInterface(started.stderr).on("line", (line) => line.includes("ready to accept") && resolve(line));
    started.once("exit", () => reject(new Error("PostgreSQL did not start.")));
  });
});

afterAll(async () => {
  if (server?.kill("SIGINT")) await once(server, "exit");
  if (folder) rmSync(folder, { recursive: true });
});

test("set-up, agents and checks reach a database on a listed port, and it keeps what an agent wrote", async () => {
  const countIs = (rows: number) => `test "$(psql -Atc 'select count(*) from notes')" = ${rows}`;
  const story = await runInSandbox({
    secrets: { PGPASSWORD: PASSWORD },
    runnerEnv: { PATH: jobPath() },
    config: {
      env: { PGHOST: "localhost", PGPORT: PORT, PGUSER: "app", PGDATABASE: "postgres" },
      secrets: { test: "PGPASSWORD" },
      setup: "psql -c 'create table if not exists notes (title text)'",
      network: { ports: PORT },
    },
    steps: [
      agent("build", `psql -c "insert into notes values ('left')" && touch work`),
      check("kept", countIs(1)),
      // As the manual advises.
      check(
        "reset",
        `psql -c 'drop schema public cascade; create schema public; create table notes ()' && ${countIs(0)}`,
      ),
      gate("end"),
    ],
  });
  expect(await describeResults(story)).toBe("✅ build ✅ kept ✅ reset");
});
