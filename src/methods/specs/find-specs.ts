import { posix } from "node:path";
import { ProblemError } from "../../problem.js";
import type { SpecLocation } from "./model.js";
import type { SpecFiles } from "./spec-files.js";

const KIRO_FILES = ["bugfix.md", "requirements.md", "tasks.md"];
const FOREIGN = /^(?:node_modules|site-packages|openspec|\.(?!kiro$).*)$/;

/** Every spec under a `.kiro/specs` or `specs` folder, at any depth. */
export function findSpecs(files: SpecFiles): SpecLocation[] {
  const places: SpecLocation[] = [];
  const visit = (folder: string, home?: { project: string; names: string[] }): void => {
    const entries = files.list(folder);
    const feature = posix.basename(folder);
    const [main] = (home?.names ?? []).flatMap((name) => entries.filter((entry) => entry.name.toLowerCase() === name));
    if (home && main) {
      // A spec that has only tasks so far is reported for the criteria that it lacks.
      const file = `${folder}/${/^tasks/i.test(main.name) ? "requirements.md" : main.name}`;
      places.push({ feature, folder, project: home.project, file });
    }
    for (const { name, isFolder } of entries) {
      if (!isFolder || FOREIGN.test(name)) continue;
      const own =
        feature === ".kiro"
          ? { project: posix.dirname(folder), names: KIRO_FILES }
          : { project: folder, names: ["spec.md"] };
      visit(posix.join(folder, name), name === "specs" && !home ? own : home);
    }
  };
  visit(".");
  return places;
}

/** The spec that a name means: its folder, the end of that path, or a Spec Kit feature's number or name alone. */
export function chooseSpec(places: readonly SpecLocation[], name: string | undefined): SpecLocation {
  const matching = name ? named(places, name) : places;
  const [only] = matching;
  if (only && matching.length === 1) return only;
  const detail = (only ? matching : places).map(({ folder }) => folder).join("\n");
  if (only) {
    const message = name ? `Several specs are named ${name}.` : "There are several specs.";
    throw new ProblemError({ code: "spec.ambiguous", message, detail, next: "Name one of them as the feature." });
  }
  throw new ProblemError({
    code: "spec.not-found",
    message: name ? `There is no spec named ${name}.` : "There is no spec here.",
    detail,
    next: detail
      ? "Name one of these as the feature."
      : "Write one in .kiro/specs/<name>/ (requirements.md or bugfix.md) or in specs/<name>/spec.md.",
  });
}

function named(places: readonly SpecLocation[], name: string): SpecLocation[] {
  const path = posix.normalize(name.trim().replaceAll("\\", "/")).replace(/\/$/, "");
  const loose = (text: string): string => text.normalize("NFC").toLowerCase();
  const tests: ((place: SpecLocation) => boolean)[] = [
    ({ folder, file }) => folder === path || file === path,
    ({ folder }) => folder.endsWith(`/${path}`),
    ({ folder }) => loose(`/${folder}`).endsWith(loose(`/${path}`)),
    ({ feature }) => /^(\d+)-(.*)/.exec(loose(feature))?.includes(loose(path)) ?? false,
  ];
  return tests.map((test) => places.filter(test)).find((found) => found.length > 0) ?? [];
}

/**
 * The specs that a request's text names: by a path, or else by name. A name that is an ordinary word counts only in
 * quotes, beside the word "spec" or on a line of its own, since "search" in a sentence may mean anything.
 */
export function findMentionedSpecs(places: readonly SpecLocation[], request: string): SpecLocation[] {
  const text = request.normalize("NFC").replaceAll("\\", "/");
  const mentions = (name: string, forms: (escaped: string) => string[]): boolean => {
    const escaped = name.normalize("NFC").replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
    return new RegExp(`(?<![\\p{L}\\p{N}_-])(?:${forms(escaped).join("|")})(?![\\p{L}\\p{N}_-])`, "imu").test(text);
  };
  const tests: ((place: SpecLocation) => boolean)[] = [
    // A package's path ends with the one that a spec of the same name has at the root.
    ({ folder }) => mentions(folder, (path) => [`(?<![\\p{L}\\p{N}]/)${path}`]),
    ({ feature }) => mentions(feature, (name) => [`specs/${name}`]),
    ({ feature }) =>
      mentions(feature, (name) =>
        /[-_]/.test(feature) ? [name] : [`["'\`“‘]${name}["'\`”’]`, `spec:? ${name}`, `${name} spec`, `^ *${name} *$`],
      ),
  ];
  return tests.map((test) => places.filter(test)).find((found) => found.length > 0) ?? [];
}
