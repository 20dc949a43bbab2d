import { execFileSync } from "node:child_process";
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "@jest/globals";
import { writeFiles } from "../../../src/runtime/agents/call-folder.js";
import { copyMissing, removeEntry, removeUnder } from "../../../src/runtime/folders/entries.js";
import { FileUse } from "../../../src/runtime/folders/file-use.js";
import { FolderBackup } from "../../../src/runtime/folders/folder-backup.js";

const root = mkdtempSync(join(tmpdir(), "towpath-folders-"));
afterAll(() => removeEntry(root));

const sh = (cwd: string, script: string) => execFileSync("sh", ["-ec", script], { cwd, encoding: "latin1" });

function checkOut() {
  const folder = mkdtempSync(join(root, "files-"));
  const names = [".git/HEAD", ".git/index", "lock.txt", "app.py", "src/a.js", "src/b.js", "schemas/one.json"];
  writeFiles(folder, Object.fromEntries(names.map((name) => [name, `${name}\n`])));
  return folder;
}

const FILE = { mode: "100644", blob: "" };
const change = (text: string) => ({
  path: text.slice(1),
  before: text[0] === "+" ? undefined : FILE,
  after: text[0] === "-" ? undefined : FILE,
});

test.each([
  ["cat lock.txt", "~lock.txt -lock.txt", "~app.py +more.txt +specs/spec.md -src/a.js"],
  ["cat schemas/*", "~schemas/one.json +schemas/two.json +schemas/new/two.json", "~src/a.js +src/c.js +specs/spec.md"],
  ["ls src", "+src/c.js -src/a.js", "~src/a.js +c.js"],
  ["ls; cat lock.txt", "+more.txt", "+specs/spec.md +new.py -src/a.js"],
  ["find . -name '*.js'", "+specs/spec.md +new.py -src/a.js", "~app.py"],
  ["echo generated >src/a.js; rm app.py", "~src/a.js ~app.py", "~src/b.js"],
  ["cat .git/index", "~app.py +specs/spec.md", ""],
])("`%s` depends on %s, and not on %s", async (script, matter, others) => {
  const folder = checkOut();
  // Files that were read before must be watched as well as new ones.
  sh(folder, "cat app.py lock.txt; ls src");
  const use = await FileUse.watch(folder);
  sh(folder, script);
  const dependsOn = use.findDependence();
  const all = `${matter} ${others}`.trim().split(" ");
  expect(all.filter((text) => dependsOn([change(text)])).join(" ")).toBe(matter);
});

test("a folder is put back as it was, whatever a program has done to it", async () => {
  const folder = checkOut();
  const odd = `"$(printf 'caf\\351')"`;
  sh(folder, `echo odd >${odd}; ln -s src link; mkdir locked; echo x >locked/x; chmod 555 locked`);
  const describe = () => sh(folder, "find . -exec ls -ld {} + | awk '{ print $1, $NF }' | sort; grep -ar . . | sort");
  const before = describe();
  const backup = await FolderBackup.take(folder, `${folder}-copy`);
  const outside = checkOut();
  for (const damage of [
    `echo new >${odd}; touch new ${odd}2; rm app.py; chmod +x lock.txt`,
    "cp -p src/a.js saved; echo src/A.js >src/a.js; touch -r saved src/a.js",
    "mv src old; mv schemas src; mv old schemas",
    `rm -r src link; ln -s ${outside} src; mkdir link; mkfifo pipe`,
    "chmod 755 locked; echo y >locked/y; chmod 0 locked/y locked src",
  ]) {
    sh(folder, damage);
    await backup.restore();
    expect(describe()).toBe(before);
  }
  expect(sh(outside, "ls")).toBe("app.py\nlock.txt\nschemas\nsrc\n");
});

test("nothing is copied or removed through a link", async () => {
  const [from, to, outside] = [checkOut(), checkOut(), checkOut()];
  sh(from, "touch src/new");
  sh(to, `rm -r src; ln -s ${outside}/src src`);
  await copyMissing(from, to, "src/new");
  await removeUnder(to, "src/a.js");
  expect(sh(outside, "ls src")).toBe("a.js\nb.js\n");
});
