import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** The licence of each package that an esbuild metafile shows in a bundle. */
export function thirdPartyNotices({ outputs }) {
  const bundled = Object.values(outputs).flatMap(({ inputs }) =>
    Object.keys(inputs).filter((path) => inputs[path].bytesInOutput > 0),
  );
  const folders = new Set(bundled.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  return [...new Set([...folders].map(noticeOf))].sort().join(`\n${"-".repeat(80)}\n\n`);
}

function noticeOf(folder) {
  const read = (name) => readFileSync(join(folder, name), "utf8").trim();
  const { name, version, license, author } = JSON.parse(read("package.json"));
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^(licen[sc]e|copying|notice)/i.test(entry.name))
    .map((entry) => read(entry.name));
  const body =
    texts.join("\n\n") || `It ships no licence text. Its author is ${author?.name ?? author ?? "not named"}.`;
  return `${name} ${version} (${license})\n\n${body}\n`;
}
