import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, test } from "@jest/globals";
import { copyDownloadCaches } from "../../../src/github/job/folders/download-caches.js";
import { statTree } from "../../../src/runtime/folders/entries.js";

test("downloads are copied, and nothing that was installed or built", async () => {
  const downloads = {
    ".npm/_cacache/index": "",
    "go/pkg/mod/a@v1/a.go": "",
    ".m2/repository/org/lib/1/lib-1.jar": "",
    ".m2/repository/org/lib/1/_remote.repositories": "lib-1.jar>central=\n",
  };
  const installed = {
    ".npmrc": "",
    ".npm/_npx/a/package.json": "",
    ".local/bin/lint": "",
    ".local/lib/python3/site-packages/a.py": "",
    ".cache/ms-playwright/chromium/chrome": "",
    "go/bin/lint": "",
    ".m2/repository/org/lib/maven-metadata-local.xml": "",
    ".m2/repository/org/lib/2/lib-2.jar": "",
    ".m2/repository/org/lib/2/_remote.repositories": "lib-2.jar>=\n",
    ".m2/repository/org/by-gradle/1/by-gradle-1.pom": "",
  };
  const root = mkdtempSync(join(tmpdir(), "towpath-caches-"));
  const [from, to] = [join(root, "from"), join(root, "to")];
  try {
    for (const [path, text] of Object.entries({ ...downloads, ...installed })) {
      mkdirSync(dirname(join(from, path)), { recursive: true });
      writeFileSync(join(from, path), text);
    }
    mkdirSync(to);
    await copyDownloadCaches(from, to);
    const copied = [...(await statTree(to))].filter(([, stats]) => stats.isFile()).map(([path]) => path);
    expect(copied.sort()).toEqual(Object.keys(downloads).sort());
  } finally {
    rmSync(root, { recursive: true });
  }
});
