import { readdirSync } from "node:fs";

export function filesUnder(folder: string, ending: string) {
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" });
  return names.filter((name) => name.endsWith(ending)).map((name) => `${folder}/${name}`);
}

export const sourceFiles = () => filesUnder("src", ".ts");
