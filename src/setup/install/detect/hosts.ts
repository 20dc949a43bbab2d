import type { Tree } from "./tree.js";

const URL_TEXT = String.raw`(https?://[^\s"'<>,)\]]+)`;
const after = (lead: string, tail = ""): RegExp => new RegExp(lead + URL_TEXT + tail, "gim");
const setting = (names: string): RegExp =>
  after(String.raw`^[^#;\n]{0,200}?\b(?:${names})["']?\s*[=: ]\s*["']?(?:sparse\+)?`);
const tableUrl = (tables: string): RegExp => after(String.raw`^\[\[(?:${tables})\]\][^[]{0,500}?^url\s*=\s*["']`);
const INDEX_URL = setting("index[-_]url");

/** Where each tool's own files name a registry. Other addresses in them, such as git dependencies, are not registries. */
const SOURCES: readonly [files: RegExp | string, ...patterns: RegExp[]][] = [
  [/^(\.npmrc|\.yarnrc(\.yml)?|bunfig\.toml|pnpm-workspace\.yaml)$/, setting("registry|npmRegistryServer")],
  [/^(package-lock\.json|npm-shrinkwrap\.json|yarn\.lock)$/, after('resolved"?:? "', "/-/")],
  [/requirements.*\.txt$|^pip\.(conf|ini)$/, INDEX_URL, after(String.raw`^-i\s+`)],
  [
    /^(pyproject\.toml|uv\.toml|Pipfile)$/,
    INDEX_URL,
    tableUrl(String.raw`(?:tool\.(?:uv|poetry|pdm)\.)?(?:index|source)`),
  ],
  ["uv.lock", after('registry = "')],
  [".cargo/config.toml", setting("index|registry")],
  ["Gemfile", after(String.raw`^\s*source[\s(]*["']`)],
  ["pom.xml", after(String.raw`<(?:plugin)?repository>(?:(?!</\w*repository>)[\s\S]){0,1000}?<url>\s*`)],
  [/\.gradle(\.kts)?$/, after(String.raw`\bmaven\s*[{(][^{}"']{0,200}["']`)],
  [/^nuget\.config$/i, after('<add [^>]{0,200}value="')],
  ["composer.json", after(String.raw`"type"\s*:\s*"composer"[^{}]{0,200}?"url"\s*:\s*"`)],
];

/** The package hosts that the project's own files name, without the credentials or paths beside them. */
export function detectHosts(tree: Tree): string[] {
  const urls = SOURCES.flatMap(([files, ...patterns]) =>
    (typeof files === "string" ? [files] : tree.named(files))
      .map(tree.text)
      .flatMap((text) => patterns.flatMap((pattern) => [...text.matchAll(pattern)].map(([, url]) => url as string))),
  );
  const hosts = urls.filter((url) => URL.canParse(url)).map((url) => new URL(url).host);
  // An agent that could reach GitHub could push the project's code to any repository there.
  const unwanted = /^((www\.|codeload\.)?github\.com|localhost|127\.[\d.]+)(:\d+)?$/;
  return [...new Set(hosts)].filter((host) => /^[\w.-]+(:\d+)?$/.test(host) && !unwanted.test(host)).sort();
}
